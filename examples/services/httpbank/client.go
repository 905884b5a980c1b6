package httpbank

import (
	"context"
	"errors"
	"net/http"
	"time"
)

const clientTimeout = 3 * time.Second

// Client calls the coordinator at URL.
type Client struct {
	HTTP *http.Client
	URL  string
}

// Transfer reports whether the money has moved. After an error, that is not known.
func (c Client) Transfer(ctx context.Context, from, to string, amount int64) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	answer, err := post[decision](ctx, c.HTTP, c.URL+"/transfer", transferRequest{from, to, amount})
	return answer.Outcome == commit, err
}

// Balances reads every account in one transaction.
func (c Client) Balances(ctx context.Context) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	answer, err := post[decision](ctx, c.HTTP, c.URL+"/balances", struct{}{})
	if err == nil && answer.Outcome != commit {
		err = errors.New("the read has aborted")
	}
	return answer.Balances, err
}

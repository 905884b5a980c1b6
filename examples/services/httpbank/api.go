// Package httpbank moves money between banks with two-phase commit and presumed abort, over HTTP.
package httpbank

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/spf13/afero"
)

const (
	// callTimeout bounds a call between two servers.
	callTimeout = time.Second
	// retryEvery is how often a server takes up unfinished transactions.
	retryEvery = 2 * time.Second
)

// Config is what every server is given.
type Config struct {
	// Dir is the server's data folder.
	Dir    afero.Fs
	HTTP   *http.Client
	Logger *slog.Logger
	// URLs has the base URL of each bank by its name, and that of "coordinator".
	URLs     map[string]string
	Accounts map[string]Account
}

// Account says which bank keeps an account, and what it starts with.
type Account struct {
	Bank    string `json:"bank"`
	Opening int64  `json:"opening"`
}

type outcome string

const (
	commit  outcome = "commit"
	abort   outcome = "abort"
	pending outcome = "pending"
)

type transferRequest struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Amount int64  `json:"amount"`
}

type prepareRequest struct {
	Txn int64 `json:"txn"`
	// Changes has what to add to each account. A read adds 0.
	Changes map[string]int64 `json:"changes"`
	// Floor is the oldest transaction that is still collecting votes.
	Floor int64 `json:"floor"`
}

type vote struct {
	Yes      bool             `json:"yes"`
	Balances map[string]int64 `json:"balances,omitempty"`
}

type decision struct {
	Txn      int64            `json:"txn"`
	Outcome  outcome          `json:"outcome,omitempty"`
	Balances map[string]int64 `json:"balances,omitempty"`
}

// post sends request as JSON, and decodes the answer.
func post[Out, In any](ctx context.Context, client *http.Client, url string, request In) (answer Out, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	res, err := client.Do(req)
	if err != nil {
		return answer, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(res.Body)
		return answer, fmt.Errorf("%s: %s: %s", url, res.Status, bytes.TrimSpace(text))
	}
	err = json.NewDecoder(res.Body).Decode(&answer)
	return answer, err
}

// endpoint serves a function as JSON.
func endpoint[In, Out any](serve func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request In
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := serve(r.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // The caller has gone, and will ask again.
	}
}

// repeat calls work every retryEvery, until ctx ends or the log fails.
func repeat(ctx context.Context, logFailed <-chan error, work func(context.Context)) error {
	ticker := time.NewTicker(retryEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			work(ctx)
		case err := <-logFailed:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

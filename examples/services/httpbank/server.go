package httpbank

import (
	"context"
	"net/http"
)

// Server is a coordinator or a bank.
type Server interface {
	http.Handler
	// Run does the background work until ctx ends. After an error the process must exit.
	Run(ctx context.Context) error
}

// Open recovers the server of that name: "coordinator", or a bank.
func Open(name string, config Config) (Server, error) {
	if name == "coordinator" {
		return OpenCoordinator(config)
	}
	return OpenBank(name, config)
}

// Command httpbank runs one server of a cluster that a JSON file describes.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/afero"

	"example.com/services/httpbank"
)

func main() {
	cluster := flag.String("cluster", "cluster.json", "the file with the servers' URLs and the accounts")
	name := flag.String("name", "coordinator", "which server to be")
	dir := flag.String("dir", ".", "the data folder, which must exist")
	flag.Parse()
	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil)).With("node", *name)
	if err := serve(*cluster, *name, *dir, logger); err != nil {
		logger.Error("exiting", "err", err)
		os.Exit(1)
	}
}

func serve(clusterFile, name, dir string, logger *slog.Logger) error {
	var cluster struct {
		URLs     map[string]string
		Accounts map[string]httpbank.Account
	}
	text, err := os.ReadFile(clusterFile)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &cluster); err != nil {
		return err
	}
	address, ok := strings.CutPrefix(cluster.URLs[name], "http://")
	if !ok {
		return fmt.Errorf("%s has no http URL for %s", clusterFile, name)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server, err := httpbank.Open(name, httpbank.Config{
		Dir: afero.NewBasePathFs(afero.NewOsFs(), dir), HTTP: http.DefaultClient, Logger: logger,
		URLs: cluster.URLs, Accounts: cluster.Accounts,
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ended := make(chan error, 2)
	go func() { ended <- http.Serve(listener, server) }()
	go func() { ended <- server.Run(ctx) }()
	return <-ended
}

// Command grpclocks runs one process of the lock service:
//
//	grpclocks site ADDRESS FOLDER
//	grpclocks detector SITE,SITE...
//	grpclocks hold SITE,SITE... TXN LOCK...
//
// hold takes the locks a second apart, and then releases them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/afero"

	"example.com/services/grpclocks"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	err := run(ctx, os.Args[1:], logger)
	if stop(); err != nil {
		logger.Error("exiting", "err", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, logger *slog.Logger) error {
	switch {
	case len(args) == 3 && args[0] == "site":
		listener, err := net.Listen("tcp", args[1])
		if err != nil {
			return err
		}
		return grpclocks.ServeSite(ctx, listener, afero.NewBasePathFs(afero.NewOsFs(), args[2]), logger.With("node", args[1]))
	case len(args) == 2 && args[0] == "detector", len(args) > 3 && args[0] == "hold":
		client, err := grpclocks.Dial(ctx, strings.Split(args[1], ","))
		if err != nil {
			return err
		}
		if args[0] == "hold" {
			return errors.Join(hold(ctx, client, args[2], args[3:]), client.Release(ctx, args[2]))
		}
		client.DetectDeadlocks(ctx, logger.With("node", "detector"))
		return nil
	default:
		return errors.New("usage: grpclocks site ADDRESS FOLDER | detector SITES | hold SITES TXN LOCK [LOCK...]")
	}
}

func hold(ctx context.Context, client *grpclocks.Client, txn string, locks []string) error {
	for _, lock := range locks {
		granted, err := client.Acquire(ctx, txn, lock)
		if err != nil {
			return err
		}
		if !granted {
			fmt.Println(txn, "is a deadlock's victim")
			return nil
		}
		fmt.Println(txn, "holds", lock)
		time.Sleep(time.Second)
	}
	return nil
}

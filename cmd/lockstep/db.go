package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/db/bank"
	"github.com/lockstep/lockstep/internal/db/server"
)

const (
	dbExampleServers = "postgres://me@pg.example/bank mysql://me@my.example/bank"
	dbAddressHelp    = `
A DSN is postgres://USER:PASSWORD@HOST:PORT/DATABASE or mysql://... (also for MariaDB).
To keep a password off the command line, leave it out and set PGPASSWORD or MYSQL_PWD.
By default TLS is used if the server offers it, and its certificate is not verified:
add ?sslmode=verify-full (PostgreSQL) or ?tls=true (MySQL) to require and verify it.`
	dbRunHelp = dbAddressHelp + `

Exit status: 0 holds, 1 violation, 2 refused or bad usage, 3 undecided or out of patience.`
)

// parseAddresses names a bad DSN by its position, since its text may hold a password.
func parseAddresses(dsns []string, parse func(string) (server.Address, error)) (addresses []server.Address, err error) {
	for i, dsn := range dsns {
		address, err := parse(dsn)
		if err != nil {
			return nil, fmt.Errorf("DSN %d: %w", i+1, err)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// echoPattern finds what an error about a flag repeats: a quoted word, or all of -pPASSWORD.
var echoPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"| in -.*`)

// hideSecrets keeps out of an error a password, or a DSN that was taken for the value of a flag.
func hideSecrets(_ *cobra.Command, err error) error {
	return errors.New(echoPattern.ReplaceAllStringFunc(err.Error(), func(echo string) string {
		switch {
		case echo[0] != '"':
			return ""
		case strings.ContainsAny(echo, ":="):
			return "(a DSN)"
		}
		return echo
	}))
}

func newDBCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "db",
		Short:   "Inspect or test real PostgreSQL, MySQL and MariaDB servers",
		Example: "  lockstep db bank " + dbExampleServers,
		// Cobra's own message would quote the argument, which may hold a password.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New(`expected "db inspect", "db bank", "db recover" or "db append"`)
			}
			return cmd.Help()
		},
	}
	cmd.SetFlagErrorFunc(hideSecrets)
	cmd.AddCommand(newDBInspectCommand(), newDBBankCommand(), newDBRecoverCommand(), newDBAppendCommand())
	return cmd
}

func newDBBankCommand() *cobra.Command {
	var options bank.Options
	cmd := newDBRun(&options, &cobra.Command{
		Use:   "bank DSN DSN...",
		Short: "Run transfers across servers by two-phase commit, and check them",
		Long: `Run concurrent transfers across real servers, by PREPARE TRANSACTION and XA, and
break their deadlocks across servers. Then check both histories and audit the balances.
After a crash, run the same command again: it recovers from its log and goes on.
` + dbRunHelp,
		Example: "  lockstep db bank --transfers 10000 " + dbExampleServers,
		PreRunE: func(*cobra.Command, []string) error {
			if options.Clients < 1 {
				return errors.New("--clients must be at least 1")
			}
			return nil
		},
	})
	flags := cmd.Flags()
	flags.IntVar(&options.Transfers, "transfers", 1000, "stop when the folder's history holds this many committed transfers")
	flags.IntVar(&options.Clients, "clients", 4, "concurrent clients")
	flags.IntVar(&options.Accounts, "accounts", 0,
		fmt.Sprintf("accounts of a new log; fewer deadlock more often (default %d)", bank.DefaultAccounts))
	flags.Uint64Var(&options.Seed, "seed", 1, "seed of the transfers")
	flags.BoolVar(&options.Strawman, "strawman", false, "use the strawman in place of two-phase commit, and see it lose money")
	return cmd
}

func newDBRecoverCommand() *cobra.Command {
	return newDBRun(new(bank.Options), &cobra.Command{
		Use:   "recover DSN DSN...",
		Short: "Finish the branches that a killed run left prepared",
		Long: `Commit or roll back, as the log says, each branch that a killed "db bank" left prepared.
Then check both histories and audit the balances. Give the same servers in the same order.
` + dbRunHelp,
		Example: "  lockstep db recover --dir lockstep-db " + dbExampleServers,
	})
}

// newDBRun gives a command what bank and recover share.
func newDBRun(options *bank.Options, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&options.Folder, "dir", "lockstep-db", "folder of the log and the histories")
	cmd.Flags().DurationVar(&options.Patience, "patience", 2*time.Minute, "give up after this long without progress")
	asJSON := cmd.Flags().Bool("json", false, "print the report as one JSON object")
	cmd.Args = cobra.MinimumNArgs(2)
	cmd.RunE = func(cmd *cobra.Command, dsns []string) error {
		if strings.Contains(options.Folder, "://") {
			return errors.New("--dir takes a folder, not a DSN")
		}
		var err error
		if options.Servers, err = parseAddresses(dsns, server.ParseAddress); err != nil {
			return err
		}
		options.Committed = new(atomic.Int64)
		stop := terminal.ShowProgress(func() string { return terminal.Count(options.Committed.Load()) + " transfers" })
		report, err := bank.Run(cmd.Context(), *options)
		stop()
		switch {
		case errors.Is(err, bank.ErrStuck):
			cmd.PrintErrln("lockstep:", terminal.Lines(err.Error()))
			return statusUndecided
		case err != nil:
			return err
		case *asJSON:
			err = terminal.NewJSONEncoder(cmd.OutOrStdout()).Encode(report)
		default:
			_, err = fmt.Fprint(cmd.OutOrStdout(), describeBank(report))
		}
		if err != nil {
			return err
		}
		return statusOf(report.Verdict)
	}
	return cmd
}

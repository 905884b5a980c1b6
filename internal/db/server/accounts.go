package server

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// OpenAccounts makes the owner's table. It may be repeated until the first transfer.
func (c *Conn) OpenAccounts(ctx context.Context, accounts []int, balance int64) error {
	rows := make([]string, len(accounts))
	for i, account := range accounts {
		rows[i] = fmt.Sprintf("(%d, %d)", account, balance)
	}
	for _, sql := range []string{
		fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (id INT PRIMARY KEY, balance BIGINT NOT NULL) %s", c.owner, c.sql.tableOptions),
		fmt.Sprintf("DELETE FROM %s", c.owner),
		fmt.Sprintf("INSERT INTO %s VALUES %s", c.owner, strings.Join(rows, ", ")),
	} {
		if _, err := c.query(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// Balances reads the committed balances without locking. It also proves that this
// is the owner's server: on any other, a branch that is not listed would seem finished.
func (c *Conn) Balances(ctx context.Context) (map[int]int64, error) {
	rows, err := c.query(ctx, fmt.Sprintf("SELECT id, balance FROM %s", c.owner))
	if errors.Is(err, errNoTable) {
		return nil, fmt.Errorf("it has no table %s: give the same servers and databases, in the same order, as when the log was made", c.owner)
	}
	balances := map[int]int64{}
	for _, row := range rows {
		// The columns are integers, and never NULL.
		account, _ := strconv.Atoi(row[0])
		balances[account], _ = strconv.ParseInt(row[1], 10, 64)
	}
	return balances, err
}

// Lock waits for an exclusive lock on an account, and returns its balance.
func (c *Conn) Lock(ctx context.Context, account int) (int64, error) {
	return c.number(ctx, fmt.Sprintf("SELECT balance FROM %s WHERE id = %d FOR UPDATE", c.owner, account))
}

// Add changes the balance of an account that is locked. The comment names the
// transaction in the server's log, even if its branch is never prepared.
func (c *Conn) Add(ctx context.Context, txn spec.Txn, account int, amount int64) error {
	return c.exec(ctx, "UPDATE /* txn=%s */ %s SET balance = balance + (%d) WHERE id = %d", txn, c.owner, amount, account)
}

// CommitAlone commits the connection's branch in one phase.
func (c *Conn) CommitAlone(ctx context.Context, txn spec.Txn) error {
	return c.commitAlone(ctx, c.branch(txn))
}

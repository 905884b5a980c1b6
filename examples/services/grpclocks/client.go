package grpclocks

import (
	"context"
	"errors"
	"hash/crc32"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"example.com/services/grpclocks/lockpb"
)

// callTimeout bounds every call but Acquire, which waits for as long as it takes.
const callTimeout = 2 * time.Second

// The messages are tiny, so connections need neither large buffers nor the pings that tune the window.
const (
	window = 64 << 10
	buffer = 2 << 10
)

// Client reaches every site.
type Client struct {
	sites []lockpb.SiteClient
}

// Dial returns a client that lasts until ctx ends. All clients must list the sites in the same order.
func Dial(ctx context.Context, addresses []string, options ...grpc.DialOption) (*Client, error) {
	c := &Client{}
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(window), grpc.WithReadBufferSize(buffer), grpc.WithWriteBufferSize(buffer))
	for _, address := range addresses {
		conn, err := grpc.NewClient("passthrough:///"+address, options...)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		c.sites = append(c.sites, lockpb.NewSiteClient(conn))
	}
	return c, nil
}

// Acquire waits for a lock. False means that txn is a deadlock's victim, and must call Release.
func (c *Client) Acquire(ctx context.Context, txn, lock string) (bool, error) {
	site := c.sites[crc32.ChecksumIEEE([]byte(lock))%uint32(len(c.sites))]
	reply, err := site.Acquire(ctx, &lockpb.AcquireRequest{Txn: txn, Lock: lock})
	return reply.GetGranted(), err
}

// Release ends txn at every site. After an error, call it again.
func (c *Client) Release(ctx context.Context, txn string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var errs []error
	for _, site := range c.sites {
		_, err := site.Release(ctx, &lockpb.ReleaseRequest{Txn: txn})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

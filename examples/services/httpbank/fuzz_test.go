package httpbank_test

import (
	"context"
	"flag"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/spec"

	"example.com/services/httpbank"
)

var (
	urls     = map[string]string{"coordinator": "http://coordinator", "east": "http://east", "west": "http://west"}
	accounts = map[string]httpbank.Account{"alice": {Bank: "east", Opening: 100}, "bob": {Bank: "west", Opening: 100}, "carol": {Bank: "west", Opening: 100}}
)

var runs = flag.Int64("runs", 500, "how many runs TestCampaign makes")
var events = flag.Bool("events", true, "judge the logs too, and not only what clients see")

var target = service.New("httpbank", func(c *service.Cluster) {
	c.DiskErrors = true
	if *events {
		c.MapLogs("logmap.toml")
	}
	for _, name := range []spec.Node{"coordinator", "east", "west"} {
		c.Add(name, func(ctx context.Context, n *service.Node) error {
			server, err := httpbank.Open(n.Name(), httpbank.Config{Dir: n.FS(), HTTP: n.Client(), Logger: n.Logger(), URLs: urls, Accounts: accounts})
			if err != nil {
				return err
			}
			n.Handle(server)
			return server.Run(ctx)
		})
	}
	c.AddBankClients(map[string]int64{"alice": 100, "bob": 100, "carol": 100}, func(_ context.Context, n *service.Node) service.BankClient {
		return httpbank.Client{HTTP: n.Client(), URL: urls["coordinator"]}
	})
})

func FuzzBank(f *testing.F) { fuzz.Native(f, target) }

func TestCampaign(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: *runs}.Run(t.Context(), target)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("%v, error %v\n%v", result.Verdict, err, result.Failure)
	}
	t.Log(result.Runs, "runs,", result.Steps, "steps")
}

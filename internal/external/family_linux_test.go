package external

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestNoProcessIsLeftBehind(t *testing.T) {
	_, err := campaign(t, "2pc", "spawns")
	if err == nil {
		t.Fatal("no error")
	}
	child := regexp.MustCompile(`child (\d+)`).FindStringSubmatch(err.Error())
	if child == nil {
		t.Fatal(err)
	}
	// A killed process takes a moment to go, and may linger as a zombie.
	for range 1000 {
		if stat, err := os.ReadFile("/proc/" + child[1] + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("process %s still runs", child[1])
}

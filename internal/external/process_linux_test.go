package external

import (
	"os"
	"os/exec"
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
	awaitEnd(t, err.Error())
}

func TestAProgramThatHangsEndsWithAParentThatCouldNotStopIt(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), os.Args[0], "starts a sleeper").Output()
	if err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, string(output))
}

// awaitEnd fails unless the child that a text names comes to an end.
func awaitEnd(t *testing.T, text string) {
	t.Helper()
	child := regexp.MustCompile(`child (\d+)`).FindStringSubmatch(text)
	if child == nil {
		t.Fatal(text)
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

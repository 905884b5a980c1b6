package protocols

import (
	"testing"
)

func TestNoNameIsUsedTwice(t *testing.T) {
	var names []string
	for _, m := range All.Models() {
		names = append(names, "model "+m.Name)
	}
	for _, m := range All.Mirrors() {
		names = append(names, "mirror "+m.Config)
	}
	for _, system := range All.Systems() {
		names = append(names, "system "+system.About().Name)
	}
	for _, scenario := range All.Scenarios() {
		names = append(names, "scenario "+scenario.About().Name)
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			t.Errorf("the %s is listed twice", name)
		}
		seen[name] = true
	}
}

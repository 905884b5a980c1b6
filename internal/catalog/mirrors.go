package catalog

import (
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/model"
)

var mirrors = mirror.Registry{}

// Mirrors returns the Go side of each TLC configuration.
func Mirrors() mirror.Registry { return mirrors }

// registerMirror ties tla/CONFIG.cfg to a Go model.
func registerMirror(config string, m mirror.Mirror) { mirrors[config] = m }

// named makes a mirror's model as `lockstep explore` would.
func named(name string, settings Settings) func() (model.Explorable, error) {
	return func() (model.Explorable, error) { return NewModel(name, settings) }
}

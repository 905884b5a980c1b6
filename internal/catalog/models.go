package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/model"
)

// SizeSetting is the name under which Settings holds -n.
const SizeSetting = "n"

// Settings gives values to a model's settings, by name.
type Settings map[string]int

// Setting is a whole number that configures a model, from Min to Max.
type Setting struct {
	Name, Summary     string
	Default, Min, Max int
}

// Model is a family of models that `lockstep explore` knows by name.
type Model struct {
	Name, Summary string
	// Size is what -n counts. It needs no Name.
	Size     Setting
	Settings []Setting
	// New gets a value in range for the size and for each of Settings.
	New func(n int, set Settings) (model.Explorable, error)
}

// Instance is a model that has been built from its settings.
type Instance struct {
	model.Explorable
	Name string
	// Settings has a value for every setting.
	Settings Settings
	// Title is the arguments that make `lockstep explore` build the same model.
	Title string
}

// NewInstance builds a model by name. Settings left out take their defaults.
func (c Catalog) NewInstance(name string, given Settings) (Instance, error) {
	var names []string
	for _, m := range c.Models() {
		if m.Name == name {
			return m.newInstance(given)
		}
		names = append(names, m.Name)
	}
	return Instance{}, fmt.Errorf("no model is named %q; there are: %s", name, strings.Join(names, ", "))
}

// NewModel is NewInstance for callers that need only the model.
func (c Catalog) NewModel(name string, given Settings) (model.Explorable, error) {
	instance, err := c.NewInstance(name, given)
	return instance.Explorable, err
}

func (m Model) newInstance(given Settings) (Instance, error) {
	settings, err := m.complete(given)
	if err != nil {
		return Instance{}, err
	}
	built, err := m.New(settings[SizeSetting], settings)
	return Instance{built, m.Name, settings, m.title(settings)}, err
}

// AllSettings is Size followed by Settings.
func (m Model) AllSettings() []Setting {
	size := m.Size
	size.Name = SizeSetting
	return append([]Setting{size}, m.Settings...)
}

func (m Model) title(settings Settings) string {
	words := []string{m.Name}
	for _, setting := range m.AllSettings() {
		if value := settings[setting.Name]; setting.Name == SizeSetting {
			words = append(words, fmt.Sprint("-n ", value))
		} else if value != setting.Default {
			words = append(words, fmt.Sprintf("--set %s=%d", setting.Name, value))
		}
	}
	return strings.Join(words, " ")
}

// complete checks the settings given, and adds the defaults of the others.
func (m Model) complete(given Settings) (Settings, error) {
	settings := Settings{}
	var names []string
	for _, setting := range m.AllSettings() {
		value, ok := given[setting.Name]
		if !ok {
			value = setting.Default
		}
		if value < setting.Min || value > setting.Max {
			return nil, fmt.Errorf("%s: %s (%s) is %d, but must be from %d to %d",
				m.Name, setting.Name, setting.Summary, value, setting.Min, setting.Max)
		}
		settings[setting.Name] = value
		names = append(names, setting.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has no setting %q; it has: %s", m.Name, name, strings.Join(names, ", "))
		}
	}
	return settings, nil
}

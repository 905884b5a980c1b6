package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/base/jsonfile"
	"github.com/lockstep/lockstep/model"
)

const modelScheduleVersion = 1

// ModelSchedule is a counterexample of the explorer, as a file keeps it.
type ModelSchedule struct {
	Version  int      `json:"version"`
	Model    string   `json:"model"`
	Settings Settings `json:"settings"`
	// Property is what the schedule broke when it was saved. A replay judges afresh.
	Property string `json:"property,omitempty"`
	model.Schedule
}

// Schedule records a violation that was found in the instance.
func (i Instance) Schedule(violation *model.Violation) ModelSchedule {
	return ModelSchedule{modelScheduleVersion, i.Name, i.Settings, violation.Property, violation.Trace.Schedule()}
}

// Save writes the schedule into a folder, with a step a line for people to read
// and edit.
func (s ModelSchedule) Save(dir string) (path string, err error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		return "", err
	}
	return jsonfile.Save(dir, s.Model+" "+s.Property, data.Bytes())
}

// ParseModelSchedule reads what Save wrote.
func ParseModelSchedule(data []byte) (ModelSchedule, error) {
	// The version comes first, since another one may have other fields.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return ModelSchedule{}, jsonfile.Locate(data, err)
	}
	if header.Version != modelScheduleVersion {
		return ModelSchedule{}, fmt.Errorf("the schedule has version %d, and this lockstep reads version %d", header.Version, modelScheduleVersion)
	}
	var s ModelSchedule
	decoder := json.NewDecoder(bytes.NewReader(data))
	// A misspelt "loop" must not turn a violation into a pass.
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return ModelSchedule{}, jsonfile.Locate(data, err)
	}
	if s.Steps == nil {
		return ModelSchedule{}, errors.New(`the schedule has no "steps"`)
	}
	return s, nil
}

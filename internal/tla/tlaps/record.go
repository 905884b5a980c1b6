package tlaps

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/spec"
)

const recordVersion = 1

// Record is what TLAPS found for one module.
type Record struct {
	specs.Stamp
	// TLAPS is its own statement of its version.
	TLAPS string `json:"tlaps"`
	// Verdict is "valid" if every obligation was proved, and otherwise "invalid".
	Verdict     string   `json:"verdict"`
	Theorems    []string `json:"theorems"`
	Obligations int      `json:"obligations"`
	// Problem says why the verdict is not valid.
	Problem string `json:"problem,omitempty"`
}

// save keeps a record that says the same, so that another version of TLAPS changes no file.
func (p Proof) save(record Record) error {
	old, err := specs.Load[Record](p.Job, recordVersion)
	old.TLAPS = record.TLAPS
	if !p.Recordable() || err == nil && reflect.DeepEqual(old, record) {
		return nil
	}
	return specs.Save(p.Job, record)
}

// Report is the outcome for one module.
type Report struct {
	Proof  Proof
	Record Record
	// Verdict is undecided if there is no fresh record.
	Verdict spec.Verdict
	// Problem says on one line why the verdict is not valid, and Detail shows it.
	Problem, Detail string
}

func (p Proof) report(record Record) Report {
	report := Report{Proof: p, Record: record, Verdict: spec.Invalid, Problem: record.Problem}
	if record.Verdict == "valid" {
		report.Verdict = spec.Valid
	}
	return report
}

// Recorded judges a module by its record, whatever became of the modules that it uses.
func (p Proof) Recorded() (Report, error) {
	if problem := p.loophole(); problem != "" {
		return p.report(Record{Problem: problem}), nil
	}
	record, err := specs.Load[Record](p.Job, recordVersion)
	if stale, ok := errors.AsType[specs.StaleError](err); ok {
		return Report{
			Proof: p, Problem: "TLAPS has to be run: " + stale.Reason,
			Detail: "`go run ./cmd/lockstep prove " + p.Name + "` records it\n",
		}, nil
	}
	return p.report(record), err
}

// Judge judges a module and those that it uses, each by the given function. The
// module is proved only if they all are.
func Judge(suite specs.Suite, name string, judge func(Proof) (Report, error)) (Report, error) {
	p, err := ReadProof(suite, name)
	if err != nil {
		return Report{}, err
	}
	report, err := judge(p)
	for _, used := range p.Uses {
		if err != nil || report.Verdict != spec.Valid {
			break
		}
		var lemmas Report
		if lemmas, err = Judge(suite, used, judge); err == nil && lemmas.Verdict != spec.Valid {
			report.Verdict, report.Detail = lemmas.Verdict, lemmas.Detail
			report.Problem = fmt.Sprintf("it uses %s: %s", used, lemmas.Problem)
		}
	}
	return report, err
}

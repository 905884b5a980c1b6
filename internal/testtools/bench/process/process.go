// Package process helps benchmarks to run the lockstep command as users do.
package process

import (
	"fmt"
	"os/exec"
)

// Build compiles the command into the file at path.
func Build(path string) error {
	if out, err := exec.Command("go", "build", "-o", path, "github.com/lockstep/lockstep/cmd/lockstep").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Package shards_test checks job.yaml with no cluster and no downloaded schema.
package shards_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// check decodes a Job as the API server's strict field validation does, and checks its shards.
func check(manifest []byte) error {
	scheme := runtime.NewScheme()
	if err := batch.AddToScheme(scheme); err != nil {
		return err
	}
	var job batch.Job
	if _, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer().Decode(manifest, nil, &job); err != nil {
		return err
	}
	if mode := job.Spec.CompletionMode; mode == nil || *mode != batch.IndexedCompletion || job.Spec.Completions == nil {
		return errors.New("the Job must be Indexed, and give its completions")
	}
	shard := core.EnvVar{Name: "LOCKSTEP_SHARD", Value: fmt.Sprintf("$(INDEX)/%d", *job.Spec.Completions)}
	if !slices.ContainsFunc(job.Spec.Template.Spec.Containers, func(c core.Container) bool { return slices.Contains(c.Env, shard) }) {
		return fmt.Errorf("no container sets %s to %s", shard.Name, shard.Value)
	}
	return nil
}

func TestJob(t *testing.T) {
	manifest, err := os.ReadFile("job.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := check(manifest); err != nil {
		t.Error(err)
	}
	for _, mistake := range []struct{ from, to, want string }{
		{"backoffLimit", "backOffLimit", "unknown field"},
		{"batch/v1", "batch/v9", "is registered"},
		{"completionMode: Indexed", "completionMode: NonIndexed", "must be Indexed"},
		{"completions: 16", "completions: 32", "$(INDEX)/32"},
	} {
		err := check(bytes.Replace(manifest, []byte(mistake.from), []byte(mistake.to), 1))
		if err == nil || !strings.Contains(err.Error(), mistake.want) {
			t.Errorf("with %s: error %v, want %q", mistake.to, err, mistake.want)
		}
	}
}

package tlc

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlaps"
)

const sampleConfig = `\* module: Top
\* shows: Something,
\* shows: on two lines.
\* expect: violates Safe
SPECIFICATION Spec (* INVARIANT Commented *)
CONSTANT Name = "INVARIANT Quoted"
INVARIANTS TypeOK \* Remark
  Safe
PROPERTIES Live
CONSTRAINT Small
`

func sampleFiles() map[string]string {
	return map[string]string{
		"a.cfg": sampleConfig,
		"Top.tla": `---- MODULE Top ----
(* EXTENDS Other (* nested *) EXTENDS Other *)
EXTENDS Naturals, \* INSTANCE Other
        Left
Text == "(* INSTANCE Other"
R == INSTANCE Right WITH x <- y
====`,
		"Left.tla": "LOCAL INSTANCE Base", "Right.tla": "EXTENDS Base", "Base.tla": "EXTENDS TLC", "Other.tla": "EXTENDS Top",
	}
}

func suiteOf(files map[string]string) specs.Suite {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return specs.New(tree)
}

func sample(t *testing.T, files map[string]string) Config {
	t.Helper()
	c, err := ReadConfig(suiteOf(files), "a")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAConfigurationDeclaresWhatItIsFor(t *testing.T) {
	c := sample(t, sampleFiles())
	if c.Module != "Top" || c.Shows != "Something, on two lines." || c.Violates != "Safe" || c.Compare != Graph ||
		!slices.Equal(c.Invariants, []string{"TypeOK", "Safe"}) || !slices.Equal(c.Properties, []string{"Live"}) {
		t.Errorf("got %+v", c)
	}
}

func TestTheHashCoversJustTheFilesThatTLCReads(t *testing.T) {
	before := sample(t, sampleFiles()).Sources.Hash()
	for name := range sampleFiles() {
		files := sampleFiles()
		files[name] += " "
		if changed := sample(t, files).Sources.Hash() != before; changed != (name != "Other.tla") {
			t.Errorf("after an edit to %s, the hash has changed: %t", name, changed)
		}
	}
}

func TestTheHashIsTheSameInAWindowsCheckout(t *testing.T) {
	files := sampleFiles()
	for name, text := range files {
		files[name] = "\uFEFF" + strings.ReplaceAll(text+"\n\n", "\n", "\r\n")
	}
	if got, want := sample(t, files).Sources, sample(t, sampleFiles()).Sources; !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheUncheckedConfigurationKeepsAllButTheProperties(t *testing.T) {
	c := sample(t, sampleFiles())
	var kept []string
	for _, s := range sections(c.unchecked().Sources["a.cfg"]) {
		kept = append(kept, s.keyword+" "+strings.Join(s.words, " "))
	}
	if want := []string{"SPECIFICATION Spec", "CONSTANT Name", "CONSTRAINT Small"}; !slices.Equal(kept, want) || c.Sources["a.cfg"] != sampleConfig {
		t.Errorf("got %q, want %q and the original untouched", kept, want)
	}
}

func TestAConfigurationThatWouldMisleadIsRefused(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{`\* module: Top`, "", `no line "\* module: NAME"`},
		{"module: Top", "module: ../Top", "a.cfg:1:"},
		{"module: Top", "module: Gone", "Gone.tla"},
		{"shows", "says", `no line "\* shows`},
		{"violates Safe", "fails", `a.cfg:4: expect is "fails"`},
		{"violates Safe", "violates Commented", "Commented must fail, but is no INVARIANT"},
		{"violates Safe", "violates Live\nPROPERTY More", "must be its only PROPERTY"},
		{"violates Safe", "holds\n\\* compare: graphs", `a.cfg:5: compare is "graphs"`},
		{"violates Safe", "violates Safe\n\\* compare: counts", "no counts to compare"},
		{"CONSTRAINT", "SYMMETRY", "compare: counts"},
		{"CONSTRAINT", "VIEW", "compare: counts"},
		{"CONSTRAINT Small", "CHECK_DEADLOCK TRUE", "CHECK_DEADLOCK"},
		{"INVARIANTS TypeOK", "(*", "would show nothing"},
	} {
		files := sampleFiles()
		files["a.cfg"] = strings.ReplaceAll(sampleConfig, test.old, test.replacement)
		if _, err := ReadConfig(suiteOf(files), "a"); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want %q", test.replacement, err, test.want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(sampleConfig, sampleFiles()["Top.tla"])
	f.Fuzz(func(t *testing.T, config, module string) {
		if len(specs.WithoutComments(module)) != len(module) {
			t.Error("blanking the comments moved the code")
		}
		if c, err := ReadConfig(suiteOf(map[string]string{"a.cfg": config, "Top.tla": module}), "a"); err == nil && c.unchecked().Sources.Hash() == c.Sources.Hash() {
			t.Error("it has nothing to check")
		}
	})
}

func TestInACheckoutTheFilesOnDiskCount(t *testing.T) {
	root := t.TempDir()
	inside := filepath.Join(root, "ref", "twopc")
	for module, want := range map[string]string{"github.com/lockstep/lockstep": filepath.Join(root, "tla"), "example.com/other": ""} {
		if err := os.WriteFile(filepath.Join(root, "go.mod"), []byte("module "+module+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := specs.Find(inside).Dir(); got != want {
			t.Errorf("in %s: got %q, want %q", module, got, want)
		}
	}
}

func TestEveryModuleIsUsedByAConfigurationOrAProof(t *testing.T) {
	names, err := Names(specs.Embedded())
	if err != nil {
		t.Fatal(err)
	}
	used := specs.Sources{}
	for _, name := range names {
		c, err := ReadConfig(specs.Embedded(), name)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(used, c.Sources)
	}
	proofs, err := tlaps.Names(specs.Embedded())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range proofs {
		p, err := tlaps.ReadProof(specs.Embedded(), name)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(used, p.Sources)
	}
	modules, err := specs.Embedded().Folders(".tla")
	if err != nil {
		t.Fatal(err)
	}
	for module := range modules {
		if used[module+".tla"] == "" {
			t.Errorf("no configuration or proof uses %s", module)
		}
	}
}

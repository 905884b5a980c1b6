package disk_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/afero"

	"github.com/lockstep/lockstep/fuzz/service/internal/disk"
)

// machine submits every operation at once.
type machine struct {
	disk.Disk
	failNext bool
	// duringSync, if set, is called in the middle of the next sync.
	duringSync func()
}

func (m *machine) Record(op disk.Op) { m.Submit(op) }

func (m *machine) BeforeSync() {
	if during := m.duringSync; during != nil {
		m.duringSync = nil
		during()
	}
}

func (m *machine) Fails() bool {
	fails := m.failNext
	m.failNext = false
	return fails
}

// contents lists every path, and what each file holds.
func contents(t *testing.T, fs afero.Fs) string {
	t.Helper()
	var found []string
	err := afero.Walk(fs, ".", func(path string, info os.FileInfo, err error) error {
		switch {
		case err != nil || path == ".":
		case info.IsDir():
			found = append(found, path+"/")
		default:
			var data []byte
			data, err = afero.ReadFile(fs, path)
			found = append(found, path+"="+strings.ReplaceAll(string(data), "\x00", "0"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(strings.Join(found, " "), `\`, "/")
}

// play runs commands such as "write a xy; sync a; rename a b".
func play(t *testing.T, m *machine, script string) {
	t.Helper()
	fs := m.Mount(m)
	for command := range strings.SplitSeq(script, "; ") {
		var err error
		var f afero.File
		words, wantError := strings.Fields(command), m.failNext
		switch words[0] {
		case "write":
			if f, err = fs.OpenFile(words[1], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
				_, err = f.WriteString(words[2])
			}
		case "overwrite":
			if f, err = fs.OpenFile(words[1], os.O_WRONLY, 0); err == nil {
				_, err = f.WriteString(words[2])
			}
		case "replace":
			err = afero.WriteFile(fs, words[1], []byte(words[2]), 0o644)
		case "sync":
			if f, err = fs.Open(words[1]); err == nil {
				err = f.Sync()
			}
		case "mkdir":
			err = fs.Mkdir(words[1], 0o755)
		case "rename":
			err = fs.Rename(words[1], words[2])
		case "remove":
			err = fs.Remove(words[1])
		case "linux":
			m.DropsOnFailedSync = true
		case "fail":
			m.failNext = true
		case "kill":
			m.Crash(disk.LoseNothing, nil)
			fs = m.Mount(m)
		}
		if (err != nil) != wantError {
			t.Fatalf("%s: error %v", command, err)
		}
	}
}

func TestWhatACrashCanLeave(t *testing.T) {
	for script, want := range map[string][]string{
		"write a xy; sync a; sync .":                                     {"a=xy"},
		"write a xy; sync a":                                             {"", "a=xy"},
		"write a xy; sync .":                                             {"a=", "a=x", "a=x0", "a=xy"},
		"write a x; sync a; sync .; write a yz; kill":                    {"a=x", "a=xy", "a=xy0", "a=xyz"},
		"write a x; sync a; sync .; write a y; overwrite a z":            {"a=x", "a=xy", "a=z", "a=zy"},
		"write a xy; sync a; sync .; replace a z":                        {"a=", "a=xy", "a=z"},
		"write a x; sync a; sync .; remove a":                            {"", "a=x"},
		"write a x; sync a; sync .; write b y; sync b; rename b a":       {"a=x", "a=x b=y", "a=y"},
		"write a x; sync a; sync .; write b y; rename b a; sync .":       {"a=", "a=y"},
		"mkdir d; write d/a x; sync d/a; sync d":                         {"", "d/ d/a=x"},
		"mkdir d; sync .; write a x; sync a; rename a d/a; sync d":       {"d/ d/a=x"},
		"linux; write a x; sync .; fail; sync a; write a y; sync a":      {"a=0y"},
		"write a x; sync .; fail; sync a":                                {"a=", "a=x"},
		"write a x; sync a; sync .; fail; write a yyzz; sync a":          {"a=xyy"},
		"write a x; write b y; sync .; sync b; write b z; sync b; kill":  {"a= b=yz", "a=x b=yz"},
		"write a x; sync a; sync .; write b y; sync b; sync .; remove a": {"a=x b=y", "b=y"},
	} {
		seen := map[string]bool{}
		for seed := range uint64(200) {
			m := &machine{}
			play(t, m, script)
			m.Crash([]disk.Damage{disk.LoseAll, disk.Tear, disk.Scatter}[seed%3], rand.New(rand.NewPCG(seed, 0)))
			seen[contents(t, m.Mount(m))] = true
		}
		if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
			t.Errorf("%s: a crash leaves %q, want %q", script, got, want)
		}
	}
}

// session does random operations on one file system.
type session struct {
	fs     afero.Fs
	random *rand.Rand
	files  []afero.File
}

func (s *session) step() (what string, err error) {
	paths := []string{"a", "b", "d", "d/a", "d/e", "d/e/b"}
	flags := []int{os.O_RDONLY, os.O_RDWR, os.O_RDWR | os.O_CREATE, os.O_WRONLY | os.O_CREATE | os.O_APPEND, os.O_RDWR | os.O_CREATE | os.O_TRUNC, os.O_RDWR | os.O_CREATE | os.O_EXCL}
	path, other, size := paths[s.random.IntN(len(paths))], paths[s.random.IntN(len(paths))], s.random.IntN(6)
	switch kind := s.random.IntN(16); {
	case kind < 4 || len(s.files) == 0:
		f, err := s.fs.OpenFile(path, flags[size], 0o644)
		if err == nil {
			if info, _ := f.Stat(); info.IsDir() {
				return "open the folder " + path, f.Close()
			}
			s.files = append(s.files, f)
		}
		return fmt.Sprint("open ", path, " ", size), err
	case kind == 4:
		return "mkdir " + path, s.fs.MkdirAll(path, 0o755)
	case kind == 5:
		return "remove " + path, s.fs.Remove(path)
	case kind == 6:
		return "remove all " + path, s.fs.RemoveAll(path)
	case kind == 7:
		// Systems differ in which of two errors they report.
		return fmt.Sprint("rename ", path, " ", other, " ", s.fs.Rename(path, other) == nil), nil
	default:
		return s.useFile(s.files[s.random.IntN(len(s.files))], kind-8, size)
	}
}

func (s *session) useFile(f afero.File, kind, size int) (what string, err error) {
	data, count := []byte("abcdef"[:size+1]), 0
	switch kind {
	case 0, 1:
		count, err = f.Write(data)
	case 2:
		count, err = f.Read(data)
	case 3:
		count, err = f.ReadAt(data, 2)
	case 4:
		err = f.Truncate(int64(size))
	case 5:
		var position int64
		position, err = f.Seek(int64(size-2), size%3)
		count = int(position)
	case 6:
		err = f.Sync()
	default:
		err = f.Close()
	}
	return fmt.Sprintf("file operation %d: %d %q", kind, count, data), err
}

func cause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return fmt.Sprint(err != nil, errors.Is(err, io.EOF), errors.Is(err, os.ErrClosed))
}

func TestWithoutACrashItAgreesWithLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the errors are Linux's")
	}
	for seed := range uint64(20) {
		m := &machine{}
		simulated := session{fs: m.Mount(m), random: rand.New(rand.NewPCG(seed, 0))}
		actual := session{fs: afero.NewBasePathFs(afero.NewOsFs(), t.TempDir()), random: rand.New(rand.NewPCG(seed, 0))}
		for step := range 100 {
			got, gotErr := simulated.step()
			want, wantErr := actual.step()
			if got != want || cause(gotErr) != cause(wantErr) {
				t.Fatalf("seed %d, step %d: %s (%v), want %s (%v)", seed, step, got, gotErr, want, wantErr)
			}
		}
		for _, f := range actual.files {
			_ = f.Close() // Some are closed already.
		}
		if got, want := contents(t, m.Mount(m)), contents(t, actual.fs); got != want {
			t.Fatalf("seed %d: the next process sees %q, want %q", seed, got, want)
		}
	}
}

func TestASyncCoversOnlyWhatWasDoneWhenItBegan(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	m := &machine{}
	fs := m.Mount(m)
	file, err := fs.Create("early")
	must(err)
	folder, err := fs.Open(".")
	must(err)
	_, err = file.WriteString("a")
	must(err)

	m.duringSync = func() { _, err = file.WriteString("b") }
	must(file.Sync())
	must(err)
	m.duringSync = func() { _, err = fs.Create("late") }
	must(folder.Sync())
	must(err)

	m.Crash(disk.LoseAll, nil)
	if got := contents(t, m.Mount(m)); got != "early=a" {
		t.Errorf("the disk has %q", got)
	}
}

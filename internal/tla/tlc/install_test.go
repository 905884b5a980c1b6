package tlc

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

const jarBytes = "the bytes of a jar"

// localRelease publishes a release on a local server, for a user with an empty
// cache and a java that is never run.
func localRelease(t *testing.T, status int, body string) (r release, requests *atomic.Int32) {
	t.Helper()
	home, java := t.TempDir(), "java"
	if runtime.GOOS == "windows" {
		java += ".exe"
	}
	if err := os.WriteFile(filepath.Join(home, java), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, variable := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(variable, home)
	}
	t.Setenv(jarVariable, "")
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return release{"v0", server.URL, fmt.Sprintf("%x", sha256.Sum256([]byte(jarBytes)))}, requests
}

func TestTheJarIsDownloadedOnceAndAgainIfDamaged(t *testing.T) {
	r, requests := localRelease(t, http.StatusOK, jarBytes)
	locate := func(wantRequests int32) string {
		t.Helper()
		tlc, err := r.locate(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if data, err := os.ReadFile(tlc.jar); string(data) != jarBytes || requests.Load() != wantRequests {
			t.Fatalf("got %q, %v after %d requests; want the jar after %d", data, err, requests.Load(), wantRequests)
		}
		return tlc.jar
	}
	locate(1)
	if err := os.WriteFile(locate(1), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	locate(2)
}

func TestABadDownloadIsNotKept(t *testing.T) {
	for want, status := range map[string]int{"SHA-256": http.StatusOK, "404": http.StatusNotFound} {
		r, _ := localRelease(t, status, "something else")
		_, err := r.locate(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), jarVariable) {
			t.Errorf("got %v, want %q and the way out", err, want)
		}
		cache, _ := os.UserCacheDir()
		if kept, _ := os.ReadDir(filepath.Join(cache, "lockstep")); len(kept) > 0 {
			t.Errorf("the cache has %v", kept)
		}
	}
}

func TestNothingIsDownloadedWithAJarNamedOrWithoutJava(t *testing.T) {
	r, requests := localRelease(t, http.StatusOK, jarBytes)
	t.Setenv(jarVariable, "install.go")
	if tlc, err := r.locate(t.Context()); err != nil || !filepath.IsAbs(tlc.jar) || filepath.Base(tlc.jar) != "install.go" {
		t.Errorf("with a file named: got %+v, %v", tlc, err)
	}
	t.Setenv(jarVariable, "missing.jar")
	if _, err := r.locate(t.Context()); err == nil || !strings.Contains(err.Error(), "missing.jar") {
		t.Errorf("with a missing file named: got %v", err)
	}
	t.Setenv(jarVariable, "")
	t.Setenv("PATH", "")
	if _, err := r.locate(t.Context()); err == nil || !strings.Contains(err.Error(), "no java on the PATH") {
		t.Errorf("without Java: got %v", err)
	}
	if requests.Load() != 0 {
		t.Errorf("the server got %d requests", requests.Load())
	}
}

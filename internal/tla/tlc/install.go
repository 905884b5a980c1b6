package tlc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"
)

const (
	jarVariable     = "TLA2TOOLS_JAR"
	downloadTimeout = 5 * time.Minute
	// maxJarSize is many times that of any release.
	maxJarSize = 64 << 20
)

// release is a published tla2tools.jar.
type release struct{ version, url, sha256 string }

var pinned = release{
	version: "v1.7.4",
	url:     "https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar",
	sha256:  "936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88",
}

// Locate finds Java on the PATH, and TLC at $TLA2TOOLS_JAR. If that is not set,
// it downloads TLC 1.7.4 into the user's cache, once, and verifies its SHA-256.
func Locate(ctx context.Context) (Runner, error) { return pinned.locate(ctx) }

func (r release) locate(ctx context.Context) (Runner, error) {
	java, err := exec.LookPath("java")
	if err != nil {
		return Runner{}, errors.New("TLC needs Java, and there is no java on the PATH: install Java 11 or later, " +
			"or use `lockstep verify`, which checks TLC's recorded results without it")
	}
	jar := os.Getenv(jarVariable)
	if jar == "" {
		if jar, err = r.cached(ctx); err != nil {
			return Runner{}, fmt.Errorf("getting TLC: %w\nset %s to a copy of %s", err, jarVariable, r.url)
		}
	} else if info, err := os.Stat(jar); err != nil || info.IsDir() {
		return Runner{}, fmt.Errorf("%s is %s, which is no file: set it to the path of tla2tools.jar", jarVariable, jar)
	}
	// TLC runs in a folder of its own.
	jar, err = filepath.Abs(jar)
	return Runner{java: java, jar: jar}, err
}

// cached verifies the cached jar at every use, and replaces a damaged one.
func (r release) cached(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "lockstep", "tla2tools-"+r.version+".jar")
	if data, err := os.ReadFile(path); err == nil && r.verify(data) == nil {
		return path, nil
	}
	data, err := r.download(ctx)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, maybe.WriteFile(path, data, 0o644)
}

func (r release) download(ctx context.Context) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxJarSize))
	if err != nil {
		return nil, err
	}
	return data, r.verify(data)
}

func (r release) verify(jar []byte) error {
	if sum := fmt.Sprintf("%x", sha256.Sum256(jar)); sum != r.sha256 {
		return fmt.Errorf("the download has SHA-256 %s, not %s, and was thrown away", sum, r.sha256)
	}
	return nil
}

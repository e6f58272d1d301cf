package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

// descriptor points at a blob of an OCI image layout.
type descriptor struct{ Digest string }

func (d descriptor) content(t *testing.T, layout string) []byte {
	t.Helper()
	return []byte(read(t, filepath.Join(layout, "blobs", strings.Replace(d.Digest, ":", "/", 1))))
}

// The image is read without the library that wrote it.
func TestTheImageUnpacksToAProgramThatRuns(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the image holds a Linux program")
	}
	binary, err := world.Binary()
	must(t, err)
	layout, root := t.TempDir(), t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "-C", top+"hack/tools/image", "run", ".", "-version=v1.2.3", "-out="+layout, "linux/"+runtime.GOARCH+"="+binary)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	var tags, platforms struct{ Manifests []descriptor }
	var manifest struct {
		Config descriptor
		Layers []descriptor
	}
	var image struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(layout, "index.json"))), &tags))
	must(t, json.Unmarshal(tags.Manifests[0].content(t, layout), &platforms))
	must(t, json.Unmarshal(platforms.Manifests[0].content(t, layout), &manifest))
	must(t, json.Unmarshal(manifest.Config.content(t, layout), &image))
	for _, layer := range manifest.Layers {
		unpack(t, layer.content(t, layout), root)
	}

	if image.Config.User != "65532:65532" {
		t.Errorf("the image runs as %q", image.Config.User)
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(read(t, filepath.Join(root, "etc/ssl/certs/ca-certificates.crt")))) {
		t.Error("the image has no root certificate")
	}
	output, err := exec.CommandContext(t.Context(), filepath.Join(root, image.Config.Entrypoint[0]), "version").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(output), "aws-operator ") {
		t.Errorf("the image's program answered %q (%v)", output, err)
	}
}

func unpack(t *testing.T, layer []byte, dir string) {
	t.Helper()
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	unzipped, err := gzip.NewReader(bytes.NewReader(layer))
	must(t, err)
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		mode := header.FileInfo().Mode()
		if mode&0o004 == 0 {
			t.Errorf("the image's user cannot read %s", header.Name)
		}
		if mode.IsDir() {
			must(t, root.MkdirAll(header.Name, mode.Perm()))
			continue
		}
		content, err := io.ReadAll(archive)
		must(t, err)
		// A process forked while the file is open for writing would make running it fail as busy.
		syscall.ForkLock.RLock()
		err = root.WriteFile(header.Name, content, mode.Perm())
		syscall.ForkLock.RUnlock()
		must(t, err)
	}
}

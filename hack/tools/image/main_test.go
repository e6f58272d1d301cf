package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

// program writes the headers of a Linux program with one segment, and returns the file's path.
func program(t *testing.T, machine elf.Machine, segment elf.ProgType) string {
	t.Helper()
	var content bytes.Buffer
	header := elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1,
		Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1,
	}
	_ = binary.Write(&content, binary.LittleEndian, header)
	_ = binary.Write(&content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})
	path := filepath.Join(t.TempDir(), "aws-operator")
	if err := os.WriteFile(path, content.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAPushedImageIsValidForEachPlatformAndReproducible(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/aws-operator"
	args := []string{
		"-version=v1.2.3", "-out=" + t.TempDir(), "-push=" + repository,
		"linux/amd64=" + program(t, elf.EM_X86_64, elf.PT_LOAD), "linux/arm64=" + program(t, elf.EM_AARCH64, elf.PT_LOAD),
	}
	var reports [2]strings.Builder
	for i := range reports {
		if err := run(args, &reports[i]); err != nil {
			t.Fatal(err)
		}
	}
	if reports[0].String() != reports[1].String() {
		t.Errorf("two builds differ:\n%s%s", &reports[0], &reports[1])
	}

	tag, err := name.NewTag(repository + ":v1.2.3")
	if err != nil {
		t.Fatal(err)
	}
	for _, architecture := range []string{"amd64", "arm64"} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
		if err == nil {
			err = validate.Image(image)
		}
		if err != nil {
			t.Fatalf("%s: %v", architecture, err)
		}
		if config, _ := image.ConfigFile(); config.Architecture != architecture {
			t.Errorf("the image for %s says that it is for %s", architecture, config.Architecture)
		}
	}
}

func TestWhatCouldNotRunOrWouldDoHarmIsRefused(t *testing.T) {
	static := program(t, elf.EM_X86_64, elf.PT_LOAD)
	for want, args := range map[string][]string{
		"not a program for linux/arm64": {"linux/arm64=" + static},
		"CGO_ENABLED=0":                 {"linux/amd64=" + program(t, elf.EM_X86_64, elf.PT_INTERP)},
		"is not linux/amd64":            {"plan9/amd64=" + static},
		"cannot be an image tag":        {"-version=v1+dirty", "linux/amd64=" + static},
		"neither empty nor":             {"-out=" + filepath.Dir(static), "linux/amd64=" + static},
		"without a tag":                 {"-push=127.0.0.1:1/aws-operator:v2", "linux/amd64=" + static},
	} {
		err := run(append([]string{"-version=v1", "-out=" + t.TempDir()}, args...), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}

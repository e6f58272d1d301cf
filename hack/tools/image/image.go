package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

var machines = map[string]elf.Machine{"linux/amd64": elf.EM_X86_64, "linux/arm64": elf.EM_AARCH64}

// file is an entry of a layer. A name that ends in a slash is a folder.
type file struct {
	name    string
	mode    int64
	content []byte
}

// buildIndex makes one image for each PLATFORM=FILE. It holds no time, so equal binaries give an equal digest.
func buildIndex(version string, binaries []string) (v1.ImageIndex, error) {
	base, err := layer(baseFiles())
	if err != nil {
		return nil, err
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, argument := range binaries {
		platformName, path, _ := strings.Cut(argument, "=")
		binary, err := readBinary(platformName, path)
		if err != nil {
			return nil, err
		}
		platform := v1.Platform{OS: "linux", Architecture: strings.TrimPrefix(platformName, "linux/")}
		image, err := buildImage(version, platform, base, binary)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return index, nil
}

// readBinary refuses a program that could not start in the image.
func readBinary(platform, path string) ([]byte, error) {
	machine, known := machines[platform]
	if !known {
		return nil, fmt.Errorf("the platform %q is not linux/amd64 or linux/arm64", platform)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	program, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil || program.Machine != machine {
		return nil, fmt.Errorf("%s is not a program for %s; build it with that GOOS and GOARCH", path, platform)
	}
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s needs a C library, which the image lacks; build it with CGO_ENABLED=0", path)
	}
	return binary, nil
}

func buildImage(version string, platform v1.Platform, base v1.Layer, binary []byte) (v1.Image, error) {
	program, err := layer([]file{{"aws-operator", 0o755, binary}})
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: "65532:65532", Entrypoint: []string{"/aws-operator"}, Cmd: []string{"server"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "aws-operator",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, base, program)
}

// baseFiles is all that the binary needs of a system: a user, and Mozilla's roots to check AWS's certificates.
func baseFiles() []file {
	var roots []byte
	for root := range bundle.Roots() {
		// A PEM file cannot carry a constraint, such as a date after which the root is distrusted.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return []file{
		{"etc/", 0o755, nil},
		{"etc/group", 0o644, []byte("nonroot:x:65532:\n")},
		{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/home/nonroot:/sbin/nologin\n")},
		{"etc/ssl/", 0o755, nil},
		{"etc/ssl/certs/", 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, roots},
		{"home/", 0o755, nil},
		{"home/nonroot/", 0o755, nil},
		{"tmp/", 0o1777, nil},
	}
}

func layer(files []file) (v1.Layer, error) {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(buffer.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// Command image packs built aws-operator binaries into a multi-architecture OCI image, with no container engine.
//
//	image -version v1.0.0 -out dist/image [-push REGISTRY/NAME] linux/amd64=FILE linux/arm64=FILE
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("image", flag.ContinueOnError)
	version := flags.String("version", "", "the image's tag and version label")
	out := flags.String("out", "", "folder for the OCI image layout")
	push := flags.String("push", "", "repository to push to, with the credentials of Docker's config file")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *version == "" || *out == "" || flags.NArg() == 0 {
		return errors.New("give -version, -out and at least one linux/ARCH=FILE")
	}
	if _, err := name.NewTag("aws-operator:" + *version); err != nil {
		return fmt.Errorf("the version %q cannot be an image tag: %w", *version, err)
	}
	index, err := buildIndex(*version, flags.Args())
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	if err := writeLayout(*out, *version, index); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Wrote %s:%s (%s)\n", *out, *version, digest)
	if *push == "" {
		return nil
	}
	// Strict, so that a name without a registry is not sent to Docker Hub.
	repository, err := name.NewRepository(*push, name.StrictValidation)
	if err != nil || strings.Contains(*push, "@") {
		return fmt.Errorf("cannot push to %q: give REGISTRY/NAME, without a tag; the tag is the version", *push)
	}
	tag := repository.Tag(*version)
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("push %s; check that the repository exists and that you are logged in: %w", tag, err)
	}
	fmt.Fprintln(stdout, "Pushed", tag)
	return nil
}

// writeLayout replaces an earlier layout, and refuses a folder that holds anything else.
func writeLayout(dir, tag string, index v1.ImageIndex) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		if _, err := os.Stat(filepath.Join(dir, "oci-layout")); err != nil {
			return fmt.Errorf("%s is neither empty nor an image layout; choose another -out", dir)
		}
		if err := os.RemoveAll(filepath.Join(dir, "blobs")); err != nil {
			return err
		}
	}
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	return path.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": tag}))
}

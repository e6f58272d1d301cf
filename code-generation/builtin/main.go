// Command builtin writes the files that are generated from the built-in models. hack/generate.sh runs it.
package main

import (
	"errors"
	"fmt"
	"os"

	codegen "github.com/aws-operator/aws-operator/code-generation"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("give the folder to write to")
	}
	files, err := codegen.Builtin()
	if err != nil {
		return err
	}
	return files.Write(args[0], false)
}

package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// pluginName returns the words after "kubectl" that run this binary, and whether kubectl wants completions
// from it. kubectl finds both kinds of program by their file names.
func pluginName() (name string, completing bool) {
	file := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	name, completing = strings.CutPrefix(file, "kubectl_complete-")
	if !completing {
		var plugin bool
		if name, plugin = strings.CutPrefix(file, "kubectl-"); !plugin {
			return "", false
		}
	}
	return strings.NewReplacer("-", " ", "_", "-").Replace(name), completing
}

// programName is what the user typed to run this binary.
func programName() string {
	if name, _ := pluginName(); name != "" {
		return "kubectl " + name
	}
	return "aws-operator"
}

// asPlugin makes the root command fit the name that it was run under.
func asPlugin(root *cobra.Command) *cobra.Command {
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: programName()}
	switch name, completing := pluginName(); {
	case completing:
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	case name == "":
		root.Long = root.Short + ".\n\nLinked on your PATH as kubectl-aws or kubectl-aws_operator, this program is also a kubectl plugin."
	}
	return root
}

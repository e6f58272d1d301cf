//go:build upgrade

package upgrade

import (
	"maps"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// flag is what a script can depend on.
type flag struct{ Shorthand, Type, Default string }

var (
	commandList = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:-(\w), |    )--([\w-]+)(\S*(?: \S+)?)  +(.*)$`)
	// The default that pflag appends is one word or a quoted string; a description may have its own, in prose.
	flagDefault = regexp.MustCompile(`\(default (".*"|\S+)\)$`)
)

// commandsOf reads a version's help, and returns the flags of a command and of all those below it, by command line.
func commandsOf(t *testing.T, version tree, command string) map[string]map[string]flag {
	t.Helper()
	help := output(t, exec.CommandContext(t.Context(), version.binary, append(strings.Fields(command)[1:], "--help")...))
	flags := map[string]flag{}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		found := flag{Shorthand: match[1], Type: strings.TrimSpace(match[3])}
		if value := flagDefault.FindStringSubmatch(match[4]); value != nil {
			found.Default = value[1]
		}
		flags[match[2]] = found
	}
	commands := map[string]map[string]flag{command: flags}
	if list := commandList.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			maps.Copy(commands, commandsOf(t, version, command+" "+strings.Fields(line)[0]))
		}
	}
	return commands
}

func TestEveryReleasedCommandKeepsItsFlagsShorthandsAndDefaults(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		released, current := commandsOf(t, release, "aws-operator"), commandsOf(t, checkout(t), "aws-operator")
		if got := released["aws-operator server"]["loglevel"]; got != (flag{"l", "string", `"info"`}) {
			t.Fatalf("the release's help was misread: --loglevel is %+v", got)
		}
		for command, flags := range released {
			if current[command] == nil {
				t.Errorf("%s is gone", command)
				continue
			}
			for name, want := range flags {
				got, found := current[command][name]
				if want.Shorthand == "" {
					want.Shorthand = got.Shorthand // Gaining one breaks nothing.
				}
				if !found {
					t.Errorf("%s --%s is gone", command, name)
				} else if got != want {
					t.Errorf("%s --%s is %+v, and was released as %+v", command, name, got, want)
				}
			}
		}
	})
}

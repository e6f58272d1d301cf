package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestThePredecessorsFlagsAndConfigFileWork(t *testing.T) {
	t.Parallel()
	const account = "012345670123"
	for _, way := range []string{"flags before the subcommand", "flags after it", "config file", "config file at home"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, world.NoOperator(), world.Sandbox(sandbox.Options{Account: account}))
			dir := t.TempDir()
			logfile, config := filepath.Join(dir, "log"), filepath.Join(dir, ".aws-operator.yaml")
			flags := []string{
				"-u", w.Cluster.Config.Host, "-k", w.Kubeconfig, "-r", "eu-west-1", "-l", "DEBUG", "--logfile", logfile, "--resources", "snstopic,sqsqueue",
				"-i", "prod", "-b", "templates", "-a", account, "--default-namespace", w.Namespace, "--k8s-namespace", w.Namespace,
			}
			if strings.HasPrefix(way, "config") {
				must(t, os.WriteFile(config, []byte(strings.Join([]string{
					"kubeconfig: " + w.Kubeconfig, "region: us-west-2", "loglevel: Debug", "logfile: " + logfile, "resources: [snstopic, sqsqueue]",
					"clusterName: prod", "bucket: templates", "account-id: " + account, "k8s-namespace: " + w.Namespace,
				}, "\n")), 0o600))
				flags = []string{"--region=eu-west-1"}
			}
			args := []string{"server", "--metrics-bind-address=0", "--health-probe-bind-address=0", "--install-crds=false"}
			switch way {
			case "flags before the subcommand":
				args = slices.Concat(flags, args)
			case "config file":
				args, dir = slices.Concat([]string{"--config", config}, args, flags), t.TempDir()
			default:
				args = slices.Concat(args, flags)
			}

			binary, err := world.Binary()
			must(t, err)
			cmd := exec.Command(binary, args...)
			cmd.Env = append(w.AWS.Env(), "HOME="+dir)
			process, err := world.StartProcess(cmd)
			must(t, err)
			defer process.Kill()
			topic := w.Create("SNSTopic", "news", "")
			w.Eventually("the operator to act or end", func() bool { return process.Exited() || topic.Status().Target != nil })
			if process.Exited() {
				t.Fatal(process.Log())
			}
			if id := topic.WaitReady().StackID; !strings.Contains(id, ":eu-west-1:"+account+":stack/prod-") {
				t.Errorf("the stack is %s", id)
			}
			if log := read(t, logfile); !strings.Contains(log, "level=DEBUG") {
				t.Errorf("the log file has no debug line:\n%s", log)
			}
		})
	}
}

func TestWrongFlagsAndConfigKeysFailAtOnceByName(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	for _, c := range []struct{ flags, config, want string }{
		{"--regoin=eu-west-1", "", "--regoin"},
		{"--account-id=12345678901", "", "put it in quotes"},
		{"--account-id=999999999999", "", "--account-id is 999999999999"},
		{"--resources=buckets", "", "--resources"},
		{"--loglevel=loud", "", "--loglevel"},
		{"--cluster-name=<CLUSTER_NAME>", "", "--cluster-name"},
		{"", "region: eu-west-1\nbuckit: a", `:2: unknown key "buckit"`},
		{"", "workers: many", "workers"},
		{"", "region: [a, b]", "region takes a single value"},
	} {
		config := filepath.Join(t.TempDir(), "config.yaml")
		must(t, os.WriteFile(config, []byte(c.config), 0o600))
		args := []string{"server", "--cluster-name=prod", "--config=" + config, "--metrics-bind-address=0", "--health-probe-bind-address=0"}
		if result := w.CLI(append(args, strings.Fields(c.flags)...)...); result.ExitCode == 0 || !strings.Contains(result.Stderr, c.want) {
			t.Errorf("%q with the config %q: got %+v, want a failure with %q", c.flags, c.config, result, c.want)
		}
	}
	if result := w.CLI("--region", "eu-west-1", "version", "--short"); result.ExitCode != 0 || len(strings.Fields(result.Stdout)) != 1 {
		t.Errorf("version after a flag: %+v", result)
	}
}

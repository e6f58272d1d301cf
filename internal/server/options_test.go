package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func load(t *testing.T, config string, args ...string) (*Options, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	o, flags := &Options{}, pflag.NewFlagSet("server", pflag.ContinueOnError)
	o.Bind(flags)
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	if err := o.LoadConfig(flags); err != nil {
		return o, err
	}
	return o, o.Validate()
}

func TestTheConfigFileFillsWhatFlagsLeaveUnset(t *testing.T) {
	o, err := load(t, "\ufeffclusterName: file\r\nregion: eu-west-1\r\naccount-id: 012345678901\r\nbucket:\r\n"+
		"resources: [SQSQueue, s3bucket]\r\ndefault-tags: {team: shop, note: a=b}\r\nevents: false\r\n", "-i", "flag")
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join([]string{o.ClusterName, o.Region, o.AccountID, o.Instance(), o.DefaultTags["team"], o.DefaultTags["note"]}, " ")
	if want := "flag eu-west-1 012345678901 //s3bucket,sqsqueue shop a=b"; got != want || o.Events {
		t.Errorf("got %q with events %t, want %q without", got, o.Events, want)
	}
}

func TestMistakesNameTheirKey(t *testing.T) {
	for config, want := range map[string]string{
		"regoin: x":                         `config.yaml:2: unknown key "regoin"`,
		"workers: many":                     "config.yaml:2: workers",
		"region: [a, b]":                    "region takes a single value",
		"account-id: 12345678901":           "put it in quotes",
		"topic-arn: arn:aws:sns:x:1:t":      "--topic-arn and --queue-url go together",
		"default-tags: {Namespace: x}":      `"Namespace" is reserved`,
		"default-tags: {team: 'a;b'}":       "no valid tag",
		"aws-rate: 0":                       "--aws-rate",
		"bucket: s3://templates":            "without s3://",
		"stack-role-arn: CloudFormationOps": "--stack-role-arn",
	} {
		if _, err := load(t, "cluster-name: prod\n"+config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", config, err, want)
		}
	}
}

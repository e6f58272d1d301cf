package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

// synthesized holds what CDK and the AWS CLI made of a small app. Its README says how.
const synthesized = "test/e2e/testdata/cdk-and-sam"

var (
	// pageStep is a step's commands, and the output that may follow them.
	pageStep   = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	stepIndent = regexp.MustCompile(`(?m)^   `)
	zipKey     = regexp.MustCompile(`[0-9a-f]{64}\.zip`)
)

func TestTheCDKStepsEndInReady(t *testing.T) {
	t.Parallel()
	for _, references := range []string{"strong", "weak"} {
		t.Run(references, func(t *testing.T) {
			t.Parallel()
			w := world.New(t)
			output := w.Path(filepath.Join(synthesized, references))
			// These stand for cdk bootstrap and cdk publish-assets.
			w.AWS.SetParameter("/cdk-bootstrap/hnb659fds/version", "30")
			upload(t, w, "cdk-hnb659fds-assets-"+sandbox.DefaultAccount+"-"+w.AWS.Region, zipKey.FindString(textOfFile(t, output+"/cdk.out/ShopWorker.template.json")), "code")
			followSteps(t, w, "CDK", output)

			data, worker := w.Object("Stack", "shop-data"), w.Object("Stack", "shop-worker")
			queue := data.Stack().Resources["OrdersA9B65338"].PhysicalID
			source, _ := worker.Stack().Resources["WorkerSqsEventSourceShopDataOrders292FDCCDA8A7A5F9"].Properties["EventSourceArn"].(string)
			if !strings.HasSuffix(source, ":"+filepath.Base(queue)) {
				t.Errorf("the worker reads %q, not the queue %s", source, queue)
			}
			wantPhrases(t, "the template that AWS got", worker.Stack().Template, `"Rules":{"CheckBootstrapVersion"`)
			wantOperations(t, w, "CreateStack", "CreateStack")

			data.Delete()
			worker.Delete()
			data.WaitGone()
			worker.WaitGone()
			wantStackCount(t, w, 0)
		})
	}
}

func TestTheSAMStepsEndInReady(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	packaged := textOfFile(t, w.Path(synthesized+"/sam/packaged.yaml"))
	key := regexp.MustCompile(`s3://example-shop-code/(\w+)`).FindStringSubmatch(packaged)[1]
	upload(t, w, "example-shop-code", key, "code")
	followSteps(t, w, "SAM", w.Path(synthesized+"/sam"))

	upload(t, w, "example-shop-code", "next", "code")
	api := w.Object("Stack", "shop-api")
	api.Patch("spec:\n  template: |\n    " + strings.ReplaceAll(strings.Replace(packaged, key, "next", 1), "\n", "\n    "))
	api.WaitReady()
	if code, _ := api.Stack().Resources["Api"].Properties["Code"].(map[string]any); code["S3Key"] != "next" {
		t.Errorf("after the edit the function's code is %v", code)
	}
	api.Delete()
	api.WaitGone()
	wantStackCount(t, w, 0)
}

// followSteps runs a section of the page in a copy of a folder, which has the output of the steps that need CDK or SAM.
func followSteps(t *testing.T, w *world.World, section, folder string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	operator, err := world.Binary()
	if err != nil {
		t.Fatal(err)
	}
	kubectl, err := world.Tool("kubectl")
	if err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{filepath.Dir(operator), filepath.Dir(kubectl), os.Getenv("PATH")}, ":")
	_, text, _ := strings.Cut(textOfFile(t, w.Path("docs/cdk-and-sam.md")), "\n## "+section+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	ran := 0
	for _, step := range pageStep.FindAllStringSubmatch(stepIndent.ReplaceAllString(text, ""), -1) {
		commands, shown := step[1], step[2]
		if strings.HasPrefix(commands, "npx ") || strings.HasPrefix(commands, "sam ") {
			continue
		}
		ctx, cancel := context.WithTimeout(t.Context(), world.Patience)
		cmd := exec.CommandContext(ctx, "bash", "-euc", commands)
		cmd.Dir, cmd.Env = dir, append(w.AWS.Env(), "PATH="+path, "KUBECONFIG="+w.Kubeconfig, "HOME="+t.TempDir())
		// Killing bash leaves kubectl wait holding the pipe.
		cmd.WaitDelay = world.Patience / 100
		output, err := cmd.CombinedOutput()
		cancel()
		// An ellipsis stands for any text.
		expr := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), "…", ".*")
		if err != nil || !regexp.MustCompile(expr).Match(output) {
			t.Fatalf("%sended with %v and printed\n%s\nbut the page shows\n%s", commands, err, output, shown)
		}
		ran++
	}
	if ran < 2 {
		t.Fatalf("found only %d steps to run under %s", ran, section)
	}
}

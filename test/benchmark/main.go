// Command benchmark is `make bench`. It measures the operator's binary against a real API server and the
// sandbox, and writes the results into docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aws-operator/aws-operator/test/world"
)

// The files that a run rewrites, from the top of the checkout.
const (
	resultsPath = "test/benchmark/results.json"
	pagePath    = "docs/performance.md"
	plotPath    = "docs/performance.svg"
)

func main() {
	cases := flag.String("cases", "all", "the cases to run, with commas between; none only rewrites the page")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root, err := world.Root()
	if err == nil {
		err = run(ctx, root, *cases, os.Stdout)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

// run measures the cases, keeps the earlier results of all others, and fails if any of them misses a target.
func run(ctx context.Context, root, cases string, out io.Writer) error {
	chosen, err := choose(cases)
	if err != nil {
		return err
	}
	all, err := loadResults(filepath.Join(root, resultsPath))
	if err != nil {
		return err
	}
	// Writing first finds a broken page before the minutes are spent; writing after each case survives a Ctrl-C.
	if err := write(root, all); err != nil {
		return err
	}
	for _, s := range chosen {
		if all[s.name], err = measure(ctx, s, realTiming, out); err != nil {
			return err
		}
		if err := write(root, all); err != nil {
			return err
		}
	}
	fmt.Fprint(out, "\n", report(all))
	var missed []string
	for _, v := range judge(all) {
		if !v.met {
			missed = append(missed, v.what)
		}
	}
	if len(missed) > 0 {
		return errors.New("missed: " + strings.Join(missed, "; "))
	}
	return nil
}

func write(root string, all results) error {
	old, err := os.ReadFile(filepath.Join(root, pagePath))
	if err != nil {
		return err
	}
	page, err := rewrite(string(old), all)
	if err != nil {
		return err
	}
	return errors.Join(
		all.save(filepath.Join(root, resultsPath)),
		os.WriteFile(filepath.Join(root, pagePath), []byte(page), 0o644),
		os.WriteFile(filepath.Join(root, plotPath), []byte(plot(all)), 0o644),
	)
}

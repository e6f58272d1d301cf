// Command aws-sandbox serves a simulated AWS on a local port.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var (
		address string
		options sandbox.Options
	)
	cmd := &cobra.Command{
		Use:   "aws-sandbox",
		Short: "Serve a simulated AWS on a local port",
		Long: "Serve a simulated AWS on a local port, and print the environment that points a client at it.\n" +
			"GET /_sandbox/ lists the controls. State is in memory, and nothing is authenticated.",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if t := options.Timing; t.OperationMin > t.OperationMax {
				return errors.New("--operation-min is above --operation-max; set both, the lower first")
			}
			return serve(cmd.Context(), address, options, cmd.OutOrStdout())
		},
	}
	f := cmd.Flags()
	f.StringVar(&address, "listen", "127.0.0.1:4566", "address to listen on; port 0 picks a free one")
	f.StringVar(&options.Account, "account", sandbox.DefaultAccount, "account of every unknown access key")
	f.StringVar(&options.Region, "region", sandbox.DefaultRegion, "region for controls that name none")
	f.Uint64Var(&options.Seed, "seed", 0, "seed for IDs, operation times and message faults")
	f.BoolVar(&options.ManualClock, "manual-clock", false, "move time only on POST /_sandbox/advance")
	f.DurationVar(&options.Timing.Resource, "resource-time", time.Second, "time to create, update or delete one resource")
	f.DurationVar(&options.Timing.OperationMin, "operation-min", 0, "shortest time for a whole stack operation")
	f.DurationVar(&options.Timing.OperationMax, "operation-max", 0, "longest time for a whole stack operation; overrides --resource-time for stacks")
	f.DurationVar(&options.Timing.AutoScalingMinute, "auto-scaling-minute", time.Second, "length of a minute of Auto Scaling's timers, such as a lifecycle hook's timeout")
	f.IntVar(&options.Limits.Stacks, "stack-limit", 2000, "most stacks in one account and region")
	return cmd
}

func serve(ctx context.Context, address string, options sandbox.Options, out io.Writer) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	aws := sandbox.New(options)
	defer aws.Close()
	server := &http.Server{Handler: aws, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_, _ = fmt.Fprintf(out, "export AWS_ENDPOINT_URL=http://%s AWS_REGION=%s AWS_DEFAULT_REGION=%[2]s AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox AWS_EC2_METADATA_DISABLED=true\n",
		listener.Addr(), options.Region)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

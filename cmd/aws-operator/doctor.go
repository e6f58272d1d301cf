package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/aws-operator/aws-operator/internal/cli/doctor"
	"github.com/aws-operator/aws-operator/internal/cli/screen"
)

func newDoctorCommand() *cobra.Command {
	var options doctor.Options
	var format screen.Format
	// The config file may hold the server's flags alone.
	serverFlags := pflag.NewFlagSet("server", pflag.ContinueOnError)
	options.Server.Bind(serverFlags)
	cmd := &cobra.Command{
		Use:   "doctor --cluster-name NAME",
		Short: "Check that the operator can work, and say how to fix what cannot",
		Long: "Check credentials, permissions, CRDs and a message's way through the topic and queue.\n" +
			"Give it the server's flags or config file, and the server's AWS credentials. It creates and changes no stack.",
		Example: "  " + programName() + " doctor --cluster-name prod --region eu-west-1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.Server.LoadConfig(serverFlags); err != nil {
				return err
			}
			return doctor.Run(cmd.Context(), screen.New(cmd.OutOrStdout(), format), &options)
		},
	}
	options.Bind(cmd.Flags())
	cmd.Flags().AddFlagSet(serverFlags)
	bindOutput(cmd, &format)
	return cmd
}

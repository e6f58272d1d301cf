package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/aws-operator/aws-operator/internal/server"
)

func newServerCommand() *cobra.Command {
	var options server.Options
	cmd := &cobra.Command{
		Use:     "server --cluster-name NAME",
		Short:   "Run the operator",
		Long:    "Run the operator. Credentials and endpoints come from the AWS SDK's usual sources.",
		Example: "  aws-operator server --cluster-name prod --region eu-west-1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.LoadConfig(cmd.Flags()); err != nil {
				return err
			}
			return server.Run(cmd.Context(), &options, currentVersion())
		},
	}
	options.Bind(cmd.Flags())
	return cmd
}

// acceptPredecessorFlags lets scripts written for aws-service-operator pass its flags to a command that has no
// use for them.
func acceptPredecessorFlags(cmd *cobra.Command) {
	all := pflag.NewFlagSet("server", pflag.ContinueOnError)
	new(server.Options).Bind(all)
	for _, name := range server.PredecessorFlags {
		flag := all.Lookup(name)
		flag.Hidden = true
		cmd.Flags().AddFlag(flag)
	}
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
)

func newRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render -f PATH...",
		Short: "Print the template and parameters that each object would send",
		Long: `Print what CloudFormation would be sent for each object, with no cluster and no
AWS. The inputs are checked first, as by validate.

What only a cluster or AWS can supply is shown as a <placeholder>: references,
valuesFrom and a node group's looked-up values. No Secret is read.`,
		Example: `  aws-operator render -f queue.yaml
  aws-operator render -f queue.yaml -o template | cfn-lint`,
	}
	options := offlineFlags(cmd)
	format := cmd.Flags().StringP("output", "o", offline.FormatYAML, "yaml, json, or template for the template alone")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return offline.Render(options(args), *format) }
	return cmd
}

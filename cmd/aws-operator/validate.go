package main

import (
	"github.com/spf13/cobra"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f PATH...",
		Short: "Check models and manifests, with no cluster and no AWS",
		Long: `Check ModelDefinitions, CloudFormationTemplates and objects as the API server and
the operator would, and report every mistake with its file and line.

The built-in kinds are known, and so are the models among the inputs. Guardrails
among them apply, by the labels of the Namespaces among them. Other Kubernetes
objects are passed over.

With --against, each model and object that the older manifests have too is also
judged as an edit: for immutable fields, and for a model's compatibility.`,
		Example: `  aws-operator validate -f kinds/models -f manifests
  kubectl kustomize overlays/prod | aws-operator validate -f -
  aws-operator validate -f manifests --against ../main/manifests`,
	}
	options := offlineFlags(cmd)
	against := cmd.Flags().StringArray("against", nil, "older manifests that the inputs replace, given as for -f; may be repeated")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		o := options(args)
		o.Against = *against
		return offline.Validate(o)
	}
	return cmd
}

// offlineFlags adds the flags of validate and render. Arguments count as paths too, for a shell's -f *.yaml.
func offlineFlags(cmd *cobra.Command) func(args []string) offline.Options {
	var o offline.Options
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.Paths, "filename", "f", nil, "file, folder (searched to any depth), or - for standard input; may be repeated")
	flags.StringVarP(&o.Namespace, "namespace", "n", "default", "namespace of the objects that name none")
	flags.StringVarP(&o.ClusterName, "cluster-name", "i", offline.DefaultClusterName, "the operator's --cluster-name")
	flags.StringVarP(&o.Region, "region", "r", "", "the operator's --region, by which Guardrails judge the objects that have no other")
	flags.StringVar(&o.DefaultNamespace, "default-namespace", "default", "the operator's --default-namespace")
	return func(args []string) offline.Options {
		o.Paths = append(o.Paths, args...)
		o.Stdin, o.Stdout, o.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		return o
	}
}

package nodegroup

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws-operator/aws-operator/internal/cloud"
)

const pathFamily = "node.imageFamily"

// imageSource is what, besides the Kubernetes version, decides a node's image.
type imageSource struct{ family, architecture, accelerator string }

// Instance families say what they are: a g after the generation is Graviton, as in m7g, c6gn and g5g.
var (
	armFamily    = regexp.MustCompile(`^(a1\.|[a-z]+\d+g|p\d+e?-gb)`)
	nvidiaFamily = regexp.MustCompile(`^(p|g|gr)\d`)
	neuronFamily = regexp.MustCompile(`^(inf|trn)\d`)
)

func imageSourceOf(field func(path string) string) imageSource {
	first, _, _ := strings.Cut(field("node.instanceTypes"), ",")
	instanceType := cmp.Or(first, field("node.instanceType"))
	architecture, accelerator := "x86_64", "None"
	if armFamily.MatchString(instanceType) {
		architecture = "arm64"
	}
	switch {
	case neuronFamily.MatchString(instanceType):
		accelerator = "Neuron"
	case nvidiaFamily.MatchString(instanceType) && !strings.HasPrefix(instanceType, "g4ad."): // g4ad has AMD GPUs
		accelerator = "Nvidia"
	}
	return imageSource{field(pathFamily), cmp.Or(field("node.architecture"), architecture), cmp.Or(field("node.accelerator"), accelerator)}
}

func (s imageSource) String() string { return s.family + "/" + s.architecture + "/" + s.accelerator }

// parameter returns the public SSM parameter that holds the image, or "" if AWS publishes none.
func (s imageSource) parameter(version string) string {
	switch s.family {
	case "AL2023":
		variant := strings.ToLower(s.accelerator)
		if variant == "none" {
			variant = "standard"
		}
		return fmt.Sprintf("/aws/service/eks/optimized-ami/%s/amazon-linux-2023/%s/%s/recommended/image_id", version, s.architecture, variant)
	case "Bottlerocket":
		if s.accelerator == "Nvidia" {
			version += "-nvidia"
		}
		return fmt.Sprintf("/aws/service/bottlerocket/aws-k8s-%s/%s/latest/image_id", version, s.architecture)
	}
	return ""
}

func (s imageSource) lookUp(ctx context.Context, aws cloud.Reader, version string) (string, error) {
	name := s.parameter(version)
	if name == "" {
		return "", lookupFailed(true, "AWS publishes no %s images any more. Set spec.node.imageID, or use the image family AL2023.", s.family)
	}
	image, err := aws.Parameter(ctx, name)
	if cloud.Is(err, cloud.NotFound) || cloud.Is(err, cloud.Rejected) {
		return "", lookupFailed(true, "AWS publishes no %s image for Kubernetes %s (no parameter %s). Correct spec.kubernetesVersion, or set spec.node.imageID.",
			s, version, name)
	}
	return image, err
}

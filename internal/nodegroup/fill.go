// Package nodegroup is what EKSNodeGroup needs beyond its stack: looking up what the user left out, and owning
// the group's size, which must stay out of the template.
package nodegroup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// The keys of status.resolved, a stored format. Those with a dot are also the paths of the fields they fill.
const (
	pinCluster     = "clusterName"
	pinMode        = "authenticationMode"
	pinVersion     = "kubernetesVersion"
	pinImageSource = "imageSource"
	pinImage       = "node.imageID"
)

var clusterFields = map[string]func(cloud.Cluster) string{
	"cluster.endpoint":                     func(c cloud.Cluster) string { return c.Endpoint },
	"cluster.certificateAuthority":         func(c cloud.Cluster) string { return c.Certificate },
	"cluster.serviceCIDR":                  func(c cloud.Cluster) string { return c.ServiceCIDR },
	"networking.vpcID":                     func(c cloud.Cluster) string { return c.VPC },
	"networking.controlPlaneSecurityGroup": func(c cloud.Cluster) string { return c.SecurityGroup },
}

const (
	modeConfigMap = "CONFIG_MAP"
	// lookupRecheck is the wait after a lookup that a change in AWS may cure.
	lookupRecheck = time.Minute
)

// Lookups is what Fill asks of AWS.
type Lookups interface {
	DescribeCluster(ctx context.Context, name string) (cloud.Cluster, error)
	Parameter(ctx context.Context, name string) (string, error)
}

// Spec is a node group's values, with the operator's cluster name to fall back on.
type Spec struct {
	Values         *model.Values
	DefaultCluster string
}

func (s Spec) cluster() string {
	if name := s.Values.Text(pinCluster); name != "" {
		return name
	}
	return s.DefaultCluster
}

func (s Spec) gives(path string) bool { return s.Values.Text(path) != "" }

// Fill returns status.resolved with everything that the spec leaves out. What is pinned already is not looked
// up again, so that an unrelated edit never replaces the nodes. connect is called only if a lookup is needed.
func Fill(ctx context.Context, spec Spec, pinned map[string]string, connect func(context.Context) (Lookups, error)) (map[string]string, error) {
	pins := spec.stillValid(pinned)
	needImage := !spec.gives(pinImage) && pins[pinImage] == ""
	needCluster := needImage && !spec.gives(pinVersion) || spec.needsAccessEntry() && pins[pinMode] == modeConfigMap
	for path := range clusterFields {
		needCluster = needCluster || !spec.gives(path) && pins[path] == ""
	}
	if !needCluster && !needImage {
		return pins, nil
	}
	aws, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	version := spec.Values.Text(pinVersion)
	if needCluster {
		cluster, err := spec.lookUpCluster(ctx, aws, pins)
		if err != nil {
			return nil, err
		}
		if version == "" {
			version = cluster.Version
		}
	}
	if needImage {
		source := imageSourceOf(spec.Values.Text)
		if pins[pinImage], err = source.lookUp(ctx, aws, version); err != nil {
			return nil, err
		}
		pins[pinImageSource], pins[pinVersion] = source.String(), version
	}
	return pins, nil
}

func (s Spec) needsAccessEntry() bool { return s.Values.Text("accessEntry") == "true" }

// stillValid drops the pins that an edit has made void.
func (s Spec) stillValid(pinned map[string]string) map[string]string {
	pins := map[string]string{}
	if pinned[pinCluster] == s.cluster() {
		maps.Copy(pins, pinned)
	}
	pins[pinCluster] = s.cluster()
	for path := range clusterFields {
		if s.gives(path) {
			delete(pins, path)
		}
	}
	newVersion := s.gives(pinVersion) && s.Values.Text(pinVersion) != pins[pinVersion]
	if s.gives(pinImage) || newVersion || pins[pinImageSource] != imageSourceOf(s.Values.Text).String() {
		delete(pins, pinImage)
		delete(pins, pinImageSource)
		delete(pins, pinVersion)
	}
	return pins
}

func (s Spec) lookUpCluster(ctx context.Context, aws Lookups, pins map[string]string) (cloud.Cluster, error) {
	name := s.cluster()
	cluster, err := aws.DescribeCluster(ctx, name)
	switch {
	case cloud.Is(err, cloud.NotFound), cloud.Is(err, cloud.Rejected):
		return cluster, lookupFailed(false, "EKS cluster %q was not found in this account and region (%v). Set spec.clusterName to its name in EKS.", name, err)
	case err != nil:
		return cluster, err
	case cluster.AuthenticationMode == modeConfigMap && s.needsAccessEntry():
		return cluster, lookupFailed(true, "EKS cluster %q has the authentication mode CONFIG_MAP, which takes no access entries. Run "+
			"`aws eks update-cluster-config --name %[1]s --access-config authenticationMode=API_AND_CONFIG_MAP`, "+
			"or set spec.accessEntry to false and add the node role to aws-auth.", name)
	}
	pins[pinMode] = cluster.AuthenticationMode
	for _, path := range slices.Sorted(maps.Keys(clusterFields)) {
		if s.gives(path) || pins[path] != "" {
			continue
		}
		if pins[path] = clusterFields[path](cluster); pins[path] == "" {
			return cluster, lookupFailed(false, "EKS cluster %q does not report a value for spec.%s yet. Wait until it is active, or set the field.", name, path)
		}
	}
	return cluster, nil
}

func lookupFailed(stalled bool, format string, args ...any) error {
	return &stack.Problem{Reason: v1alpha1.ReasonLookupFailed, Stalled: stalled, Recheck: lookupRecheck, Message: fmt.Sprintf(format, args...)}
}

// Filled returns the pins that are values of fields.
func Filled(pins map[string]string) map[string]string {
	fields := maps.Clone(pins)
	maps.DeleteFunc(fields, func(path, _ string) bool { return path != pinImage && clusterFields[path] == nil })
	return fields
}

// Choices returns what the user's values led to beyond the model's fingerprint. An override template is sent
// the size as a parameter, so there the size counts too.
func Choices(spec Spec, pins map[string]string, overridden bool) []string {
	if overridden {
		return []string{pins[pinImage], spec.Values.Text(pathDesired)}
	}
	return []string{pins[pinImage]}
}

// ReadBack rebuilds status.resolved from the parameters of a stack that was found, not created: its nodes
// must keep their image. pinned holds the lookups already made for the current spec.
func ReadBack(spec Spec, m *model.Model, parameters, pinned map[string]string) map[string]string {
	pins := spec.stillValid(pinned)
	ran := func(path string) string {
		if value, ok := parameters[m.Parameter(path)]; ok {
			return value
		}
		// A stack without the family predates AL2023, and its image cannot boot this user data.
		if path == pathFamily {
			return ""
		}
		return spec.Values.Text(path)
	}
	if name := ran(pinCluster); name != "" && name != spec.cluster() {
		return pins
	}
	for path := range clusterFields {
		if !spec.gives(path) && ran(path) != "" {
			pins[path] = ran(path)
		}
	}
	if source := imageSourceOf(spec.Values.Text); !spec.gives(pinImage) && ran(pinImage) != "" && imageSourceOf(ran) == source {
		pins[pinImage], pins[pinImageSource], pins[pinVersion] = ran(pinImage), source.String(), spec.Values.Text(pinVersion)
	}
	return pins
}

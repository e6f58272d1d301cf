// Package v1alpha1 is the Go API of the group service-operator.aws. The types that all kinds share are
// written by hand; the kinds themselves are generated from the models.
//
// +k8s:deepcopy-gen=package
// +groupName=service-operator.aws
// +groupGoName=ServiceOperator
package v1alpha1

package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// locate settles where the stack lives, and adds the finalizer before anything can be created there.
func (p *pass) locate(ctx context.Context) (err error) {
	var cached bool
	// A pin is for good, so it must not rest on a cache that has yet to see the namespace's role.
	if p.namespace, cached = p.Namespaces.CachedNamespace(p.obj.Namespace); !cached || p.status.Target == nil {
		if p.namespace, err = p.Namespaces.Namespace(ctx, p.obj.Namespace); err != nil {
			return err
		}
	}
	p.want.AdoptionAllowed = p.AllowAdoption || p.namespace[v1alpha1.AnnotationAllowAdoption] == "true"
	if p.status.Target == nil {
		if err := p.pin(ctx); err != nil {
			return err
		}
	}
	target := p.status.Target
	// Within its account a stack follows the namespace's role, so that a role can be replaced. It never goes
	// back to the operator's own.
	role := p.namespace[v1alpha1.AnnotationRoleARN]
	if account, err := stack.RoleAccount(role); err == nil && account == target.Account {
		target.RoleARN = role
	}
	p.client = p.Cloud.Client(stack.LocationOf(target), target.RoleARN)
	p.Notifier.Use(p.client)

	if !slices.Contains(p.obj.Finalizers, v1alpha1.Finalizer) {
		if err := p.setFinalizer(ctx, true); err != nil {
			return err
		}
	}
	return p.searchAdoptable(ctx)
}

func (p *pass) pin(ctx context.Context) error {
	if p.model == nil && !p.want.Deleting {
		return p.modelMissing()
	}
	target := &v1alpha1.Target{
		Region:      cmp.Or(p.obj.Options.Region, p.namespace[v1alpha1.AnnotationRegion], p.Cloud.Region()),
		RoleARN:     p.namespace[v1alpha1.AnnotationRoleARN],
		StackName:   p.obj.StackName(p.Cluster),
		ClusterName: p.Cluster,
	}
	if err := stack.CheckRegion(target.Region); err != nil {
		return invalidTarget("%v. Correct spec.stack.region, or the namespace's annotation %s.", err, v1alpha1.AnnotationRegion)
	}
	if _, err := stack.RoleAccount(target.RoleARN); err != nil && target.RoleARN != "" {
		return invalidTarget("%v. Correct the namespace's annotation %s.", err, v1alpha1.AnnotationRoleARN)
	}
	// Asking proves the credentials too, so a mistyped role is never pinned.
	var err error
	if target.Account, err = p.Cloud.Account(ctx, target.RoleARN); err != nil {
		return err
	}
	if at, _, ok := stack.ParseID(p.status.StackID); !ok {
		p.status.StackID = ""
	} else if target.Region = at.Region; at.Account != target.Account {
		return invalidTarget("The object came with a stack in account %s, but its namespace leads to account %s. "+
			"Annotate the namespace with %s of a role in %[1]s.", at.Account, target.Account, v1alpha1.AnnotationRoleARN)
	}
	p.status.Target = target
	return nil
}

func invalidTarget(format string, args ...any) error {
	return &stack.Problem{Reason: v1alpha1.ReasonInvalidTarget, Stalled: true, Message: fmt.Sprintf(format, args...)}
}

// searchAdoptable pins the name under which a stack to adopt exists. It runs until a stack is found or created.
func (p *pass) searchAdoptable(ctx context.Context) error {
	if !p.want.Adopt || !p.want.AdoptionAllowed || p.want.Suspend || p.obj.Options.Name != "" || p.status.StackID != "" || p.status.Attempt != nil {
		return nil
	}
	client, err := p.connect(ctx)
	if err != nil {
		return err
	}
	for _, name := range p.want.Identity.Candidates(p.obj.Options.AdoptFromCluster) {
		found, err := client.DescribeStack(ctx, name)
		if err != nil {
			return err
		}
		if found != nil && p.want.Identity.MayBe(found.Tags) {
			p.status.Target.StackName, p.mark.dirty = name, true
			return nil
		}
	}
	p.status.Target.StackName = p.want.Identity.StackName()
	return nil
}

// connect returns the client once its credentials are known to lead to the pinned account.
func (p *pass) connect(ctx context.Context) (*cloud.Client, error) {
	return p.client, p.client.Verify(ctx)
}

// serviceRole returns the role that CloudFormation is to act as; empty keeps the one that the stack has.
func (p *pass) serviceRole() (string, error) {
	role := p.namespace[v1alpha1.AnnotationStackRoleARN]
	// A namespace with a role of its own must not get the operator's rights by way of the default.
	if role == "" && p.status.Target.RoleARN == "" {
		role = p.StackRole
	}
	account, err := stack.RoleAccount(role)
	switch {
	case role == "", err == nil && account == p.status.Target.Account:
		return role, nil
	case p.want.Deleting, err == nil && p.live != nil:
		// The namespace has moved to another account, and this stack stays behind.
		return "", nil
	case err == nil:
		err = fmt.Errorf("role %s is not in the stack's account %s", role, p.status.Target.Account)
	}
	return "", invalidTarget("%v. Correct the namespace's annotation %s, or --stack-role-arn.", err, v1alpha1.AnnotationStackRoleARN)
}

func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	obj, err := p.Store.SetFinalizer(ctx, p.obj, present)
	if err != nil {
		return fmt.Errorf("write the finalizer: %w", err)
	}
	p.obj = obj
	p.memory.saw(obj.Key(), obj.ResourceVersion)
	return nil
}

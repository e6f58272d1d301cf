package controller

import (
	"context"
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// driftYield is the wait of a check that found users' calls queueing for the rate limit.
	driftYield = 5 * time.Second
	// driftRetry is the wait after a check that could not be made.
	driftRetry = time.Minute
	// The most that status shows of a finding.
	maxDriftedResources  = 20
	maxDriftedProperties = 10
)

// repairWanted reports whether there is drift to repair, and whether no repair has been tried on it yet.
func (p *pass) repairWanted() (wanted, due bool) {
	drift := p.status.Drift
	wanted = p.obj.Options.Drift == v1alpha1.DriftRepair && drift != nil && len(drift.Resources) > 0 && !p.repairWouldResize()
	return wanted, wanted && !drift.RepairTried
}

func (p *pass) repairWouldResize() bool {
	spec, ok := p.nodeGroup()
	return ok && nodegroup.WouldResize(spec, p.status.Live)
}

// checkDrift takes drift detection one step further. Its failures show in Drifted alone.
func (p *pass) checkDrift(ctx context.Context) {
	if policy := p.obj.Options.Drift; policy != v1alpha1.DriftDetect && policy != v1alpha1.DriftRepair {
		p.status.Drift = nil
		meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionDrifted)
		return
	}
	if p.status.Drift == nil {
		p.status.Drift = &v1alpha1.Drift{}
	}
	drift, attempt, now := p.status.Drift, p.status.Attempt, p.Now()
	if drift.CheckedAt == nil && meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionDrifted) == nil {
		p.setDrifted(metav1.ConditionUnknown, v1alpha1.ReasonDriftUnknown, "The stack has not been checked yet.")
	}
	quiet := attempt == nil || attempt.State == v1alpha1.AttemptFailed || p.decision.Action == stack.AwaitApproval
	if !quiet || !p.live.Status.Usable() {
		return
	}
	switch due := p.driftDue(); {
	case drift.DetectionID == "" && now.Before(due):
		p.background = due.Sub(now)
		if len(drift.Resources) > 0 {
			p.reportDrift("")
		}
	case !p.client.Idle():
		p.background = p.TimeScale.Of(driftYield)
	default:
		if err := p.detect(ctx); err != nil {
			if !passing(err) {
				drift.DetectionID, drift.StartedAt = "", nil
			}
			p.setDrifted(metav1.ConditionUnknown, v1alpha1.ReasonDriftUnknown, stack.Sentence(p.safe(err.Error())))
			p.background = min(p.DriftInterval, p.TimeScale.Of(driftRetry))
		}
	}
}

// driftDue spreads the checks of objects made together over a fifth of the interval.
func (p *pass) driftDue() time.Time {
	checked := p.status.Drift.CheckedAt
	if checked == nil {
		return time.Time{}
	}
	h := fnv.New32a()
	fmt.Fprint(h, p.obj.UID, checked.Unix())
	jitter := 0.9 + 0.2*float64(h.Sum32()%1000)/1000
	return checked.Add(time.Duration(float64(p.DriftInterval) * jitter))
}

func (p *pass) detect(ctx context.Context) (err error) {
	if _, err := p.connect(ctx); err != nil {
		return err
	}
	drift, now := p.status.Drift, p.Now()
	var found cloud.Detection
	if drift.DetectionID == "" || drift.StartedAt == nil {
		drift.DetectionID, err = p.client.DetectDrift(ctx, p.status.StackID)
		drift.StartedAt = &metav1.Time{Time: now.Truncate(time.Second)}
	} else {
		found, err = p.client.Detection(ctx, p.status.StackID, drift.DetectionID)
	}
	if err != nil {
		return err
	}
	if !found.Done {
		p.background = p.TimeScale.Of(4 * stack.PollWait(drift.StartedAt.Time, now))
		return nil
	}
	resources := found.Drifted[:min(len(found.Drifted), maxDriftedResources)]
	for i, r := range resources {
		resources[i].Properties = r.Properties[:min(len(r.Properties), maxDriftedProperties)]
	}
	// Drift that is still there right after a repair waits for the next regular check, or repairs would loop.
	stubborn := drift.RepairTried && drift.CheckedAt == nil && len(resources) > 0
	*drift = v1alpha1.Drift{CheckedAt: &metav1.Time{Time: now.Truncate(time.Second)}, Resources: resources, RepairTried: stubborn}
	p.reportDrift(p.safeReason(found.Failure))
	p.background = max(p.driftDue().Sub(now), time.Second)
	if wanted, _ := p.repairWanted(); wanted != p.want.Repair || wanted && !stubborn {
		p.again = atOnce
	}
	return nil
}

func (p *pass) reportDrift(failure string) {
	drift := p.status.Drift
	switch {
	case len(drift.Resources) == 0 && failure != "":
		p.setDrifted(metav1.ConditionUnknown, v1alpha1.ReasonDriftUnknown, stack.Sentence(failure))
		return
	case len(drift.Resources) == 0:
		p.setDrifted(metav1.ConditionFalse, v1alpha1.ReasonInSync, "The resources match the template.")
		return
	}
	var findings []string
	for _, r := range drift.Resources {
		what := "was deleted"
		if r.Status != "DELETED" {
			what = "differs in " + strings.Join(r.Properties, ", ")
		}
		findings = append(findings, fmt.Sprintf("%s (%s) %s", r.LogicalID, r.Type, what))
	}
	next := ""
	switch {
	case p.obj.Options.Drift != v1alpha1.DriftRepair:
		next = " Undo the change in AWS, put it in the spec, or set spec.stack.drift to Repair."
	case p.repairWouldResize():
		next = " A repair would resize the group, so it waits. Widen spec.autoScalingGroup.minSize and maxSize."
	case p.decision.Outdated:
		next = " A repair would also apply the newer template, so it waits for that update."
	}
	p.setDrifted(metav1.ConditionTrue, v1alpha1.ReasonDriftDetected, p.safe(strings.Join(findings, "; "))+"."+next)
}

func (p *pass) setDrifted(status metav1.ConditionStatus, reason, message string) {
	p.conditions().set(v1alpha1.ConditionDrifted, status, reason, message)
}

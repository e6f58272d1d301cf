package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

const (
	inSync  = "IN_SYNC"
	drifted = "DRIFTED"
)

// detection is one run of drift detection.
type detection struct {
	stack     *stack
	at        time.Time
	complete  bool
	drifted   int
	resources []resourceDrift
}

type resourceDrift struct {
	logicalID, physicalID, typ string
	status, expected, actual   string
	differences                []difference
}

type difference struct{ path, kind, expected, actual string }

func (d *detection) verdict() string {
	if d.drifted > 0 {
		return drifted
	}
	return inSync
}

// Drift changes top-level properties of a resource behind CloudFormation's back; a nil value
// removes one. Only drift detection and change sets see the change.
func (s *Sandbox) Drift(stack, logicalID string, properties map[string]any) error {
	// The round trip copies the values, and leaves only the types that JSON has.
	text, err := json.Marshal(properties)
	if err != nil {
		return fmt.Errorf("reading the properties: %w", err)
	}
	changed := (&resource{properties: string(text)}).declared()
	defer s.lock()()
	_, res, err := s.findResource(stack, logicalID)
	if err != nil {
		return err
	}
	drift := map[string]any{}
	maps.Copy(drift, res.drift)
	for name, v := range changed {
		drift[name] = cfn.Normalize(v)
	}
	res.drift = drift
	return nil
}

// Vanish deletes a resource behind CloudFormation's back.
func (s *Sandbox) Vanish(stack, logicalID string) error {
	defer s.lock()()
	st, res, err := s.findResource(stack, logicalID)
	if err == nil {
		s.destroy(st, res)
		res.vanished = true
	}
	return err
}

func (s *Sandbox) findResource(stack, logicalID string) (*stack, *resource, error) {
	st := s.findStack(stack)
	if st == nil {
		return nil, nil, fmt.Errorf("there is no stack %q", stack)
	}
	res := st.resources[logicalID]
	if res == nil || !res.exists || res.vanished {
		return nil, nil, fmt.Errorf("stack %s has no resource %q", st.name, logicalID)
	}
	return st, res, nil
}

func (st *stack) driftOf(res *resource) resourceDrift {
	d := resourceDrift{res.logicalID, res.physicalID, res.typ, "DELETED", res.properties, "", nil}
	if res.vanished {
		return d
	}
	expected, actual := res.declared(), st.actual(res)
	for _, name := range sortedKeys(expected) { // only what the template sets counts
		d.differences = append(d.differences, differences("/"+name, expected[name], actual[name])...)
	}
	if d.status, d.actual = inSync, cfn.JSON(actual); len(d.differences) > 0 {
		d.status = "MODIFIED"
	}
	return d
}

func differences(path string, expected, actual any) []difference {
	want, wantsMap := expected.(map[string]any)
	have, hasMap := actual.(map[string]any)
	switch {
	case wantsMap && hasMap:
		var all []difference
		for _, name := range unionOfKeys(want, have) {
			all = append(all, differences(path+"/"+name, want[name], have[name])...)
		}
		return all
	case expected == nil:
		return []difference{{path, "ADD", "null", cfn.Text(actual)}}
	case actual == nil:
		return []difference{{path, "REMOVE", cfn.Text(expected), "null"}}
	case cfn.Text(expected) != cfn.Text(actual):
		return []difference{{path, "NOT_EQUAL", cfn.Text(expected), cfn.Text(actual)}}
	}
	return nil
}

func (s *Sandbox) detectStackDrift(r *request, st *stack) error {
	if !slices.Contains([]string{createComplete, updateComplete, updateRollbackComplete, updateRollbackFailed}, st.status) {
		return validationError("Drift detection cannot be performed on stack [%s] while it is in [%s] state", st.id, st.status)
	}
	id, d := s.uuid(), &detection{stack: st, at: s.now}
	for _, res := range st.sortedResources() {
		found := st.driftOf(res)
		if d.resources = append(d.resources, found); found.status != inSync {
			d.drifted++
		}
	}
	r.region.detections[id] = d
	s.after(s.timing.Resource, func() {
		if st.drift != nil {
			st.drift.resources = nil // only the latest results can be read
		}
		d.complete, st.drift = true, d
	})
	r.out.fields("StackDriftDetectionId", id)
	return nil
}

func (s *Sandbox) describeDetection(r *request) error {
	id := r.param("StackDriftDetectionId")
	d := r.region.detections[id]
	if d == nil {
		return validationError("Drift detection [%s] does not exist", id)
	}
	r.out.fields("StackId", d.stack.id, "StackDriftDetectionId", id, "Timestamp", timestamp(d.at))
	if d.complete {
		r.out.fields("DetectionStatus", "DETECTION_COMPLETE", "StackDriftStatus", d.verdict(), "DriftedStackResourceCount", strconv.Itoa(d.drifted))
	} else {
		r.out.fields("DetectionStatus", "DETECTION_IN_PROGRESS")
	}
	return nil
}

func (s *Sandbox) describeResourceDrifts(r *request, st *stack) error {
	size, _ := strconv.Atoi(cmp.Or(r.param("MaxResults"), "100"))
	if size < 1 || size > 100 {
		return constraintError(r.param("MaxResults"), "maxResults", "have value between 1 and 100")
	}
	statuses, _ := r.list("StackResourceDriftStatusFilters")
	last, w := cmp.Or(st.drift, &detection{}), &r.out
	wanted := slices.DeleteFunc(slices.Clone(last.resources), func(d resourceDrift) bool {
		return len(statuses) > 0 && !slices.Contains(statuses, d.status)
	})
	page, err := pageOf(r, wanted, min(size, s.limits.PageSize))
	writeList(w, "StackResourceDrifts", page, func(d resourceDrift) {
		w.fields("StackId", st.id, "LogicalResourceId", d.logicalID, "PhysicalResourceId", d.physicalID, "ResourceType", d.typ,
			"StackResourceDriftStatus", d.status, "ExpectedProperties", d.expected, "ActualProperties", d.actual, "Timestamp", timestamp(last.at))
		writeList(w, "PropertyDifferences", d.differences, func(diff difference) {
			w.fields("PropertyPath", diff.path, "DifferenceType", diff.kind)
			w.text("ExpectedValue", diff.expected)
			w.text("ActualValue", diff.actual)
		})
	})
	return err
}

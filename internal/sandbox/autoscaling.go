package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

var autoScalingActions = map[string]action{
	"DescribeAutoScalingGroups": reads(query("AutoScalingGroupNames MaxRecords NextToken IncludeInstances", (*Sandbox).describeGroups)),
	"SetDesiredCapacity":        writes(query("AutoScalingGroupName DesiredCapacity HonorCooldown", (*Sandbox).setDesiredCapacity)),
}

func (s *Sandbox) describeGroups(r *request) error {
	size, _ := strconv.Atoi(cmp.Or(r.param("MaxRecords"), "50"))
	names, _ := r.list("AutoScalingGroupNames")
	switch {
	case size < 1 || size > 100:
		return constraintError(r.param("MaxRecords"), "maxRecords", "have value between 1 and 100")
	case len(names) > size:
		return validationError("The number of group names that may be passed in is limited to %d", size)
	case len(names) == 0:
		names = sortedKeys(r.region.groups)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return r.region.groups[name] == nil })
	page, err := pageOf(r, names, min(size, s.limits.PageSize))
	writeList(&r.out, "AutoScalingGroups", page, func(name string) {
		g := r.region.groups[name]
		r.out.fields("AutoScalingGroupName", name, "MinSize", strconv.Itoa(g.MinSize), "MaxSize", strconv.Itoa(g.MaxSize),
			"DesiredCapacity", strconv.Itoa(g.DesiredCapacity), "DefaultCooldown", "300", "HealthCheckType", "EC2")
		r.out.strings("AvailabilityZones", []string{g.Region + "a"})
		if r.form.Get("IncludeInstances") == "false" {
			return
		}
		prefix := "i-0" + md5Hex(name)[:10]
		r.out.element("Instances", func() {
			for i := range g.DesiredCapacity {
				r.out.element("member", func() {
					r.out.fields("InstanceId", fmt.Sprintf("%s%06x", prefix, i), "AvailabilityZone", g.Region+"a",
						"LifecycleState", "InService", "HealthStatus", "Healthy", "ProtectedFromScaleIn", "false")
				})
			}
		})
	})
	return err
}

func (s *Sandbox) setDesiredCapacity(r *request) error {
	g := r.region.groups[r.call.Target]
	if g == nil {
		return validationError("AutoScalingGroup name not found - null")
	}
	desired, err := strconv.Atoi(r.param("DesiredCapacity"))
	if err != nil {
		return constraintError(r.param("DesiredCapacity"), "desiredCapacity", "be an integer")
	}
	return g.scale(desired)
}

func (g *Group) scale(desired int) error {
	if desired < g.MinSize {
		return validationError("New SetDesiredCapacity value %d is below min value %d for the AutoScalingGroup.", desired, g.MinSize)
	}
	if desired > g.MaxSize {
		return validationError("New SetDesiredCapacity value %d is above max value %d for the AutoScalingGroup.", desired, g.MaxSize)
	}
	g.DesiredCapacity = desired
	return nil
}

// provisionGroup applies a group's sizes. A DesiredCapacity in the template wins over the live
// size on every update of the resource, changed or not.
func (s *Sandbox) provisionGroup(st *stack, res, old *resource, p properties) error {
	low, lowErr := strconv.Atoi(p.text("MinSize"))
	high, highErr := strconv.Atoi(p.text("MaxSize"))
	if lowErr != nil || highErr != nil || low < 0 || low > high {
		return fmt.Errorf("max bound, %s, must be a number greater than or equal to min bound, %s", p.text("MaxSize"), p.text("MinSize"))
	}
	desired := low
	live := st.region.groups[res.physicalID]
	if text := p.text("DesiredCapacity"); text != "" {
		if desired, lowErr = strconv.Atoi(text); lowErr != nil || desired < low || desired > high {
			return fmt.Errorf("desired capacity:%s must be between the specified min size:%d and max size:%d", text, low, high)
		}
	} else if live != nil && old != nil && (!s.behavior.RemovedDesiredCapacityResets || old.declared().text("DesiredCapacity") == "") {
		desired = min(max(live.DesiredCapacity, low), high)
	}
	var policy properties
	if old != nil && json.Unmarshal([]byte(res.attributes["UpdatePolicy"]), &policy) == nil {
		if keep, _ := strconv.Atoi(policy.text("AutoScalingRollingUpdate.MinInstancesInService")); keep > 0 && keep >= high {
			return errors.New("MinInstancesInService must be less than the autoscaling group's MaxSize")
		}
	}
	st.region.groups[res.physicalID] = &Group{res.physicalID, st.region.Account, st.region.Region, low, high, desired}
	return nil
}

func (s *Sandbox) findGroup(name string) *Group {
	for _, r := range s.regionList {
		if g := r.groups[name]; g != nil {
			return g
		}
	}
	return nil
}

// ScaleGroup sets a group's size from outside, as an autoscaler would.
func (s *Sandbox) ScaleGroup(name string, desired int) error {
	defer s.lock()()
	if g := s.findGroup(name); g != nil {
		return g.scale(desired)
	}
	return fmt.Errorf("there is no Auto Scaling group %q", name)
}

// Group returns an Auto Scaling group.
func (s *Sandbox) Group(name string) (Group, bool) {
	defer s.lock()()
	if g := s.findGroup(name); g != nil {
		return *g, true
	}
	return Group{}, false
}

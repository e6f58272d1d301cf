package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

type resource struct {
	logicalID, typ   string
	name, physicalID string
	// claim is its entry in Sandbox.names, if the template chose its name.
	claim   string
	serial  uint64 // the source of the random parts of its IDs
	version int    // counts changes to its properties

	properties string            // evaluated, as JSON: small, and quick to compare
	attributes map[string]string // DeletionPolicy and the like
	tags       []tag
	wave       int
	needs      []string

	status, reason string
	updated        time.Time
	exists         bool
	replaced       bool
	createdBy      *origin

	drift    map[string]any // properties changed from outside; nil for a removed one
	vanished bool
}

// properties are a resource's evaluated properties.
type properties map[string]any

// at follows a dotted path.
func (p properties) at(path string) any {
	var v any = map[string]any(p)
	for name := range strings.SplitSeq(path, ".") {
		m, _ := v.(map[string]any)
		v = m[name]
	}
	return v
}

func (p properties) text(path string) string { return cfn.Text(p.at(path)) }

// objects reads a list of structures.
func (p properties) objects(path string) []properties {
	list, _ := p.at(path).([]any)
	items := make([]properties, len(list))
	for i, item := range list {
		items[i], _ = item.(map[string]any)
	}
	return items
}

func (r *resource) declared() properties {
	p := properties{}
	_ = json.Unmarshal([]byte(r.properties), &p) // written by cfn.JSON
	return p
}

// actual is the resource as it really is, drift included.
func (st *stack) actual(r *resource) properties {
	p := r.declared()
	if g := st.region.groups[r.physicalID]; g != nil && p["DesiredCapacity"] != nil {
		p["DesiredCapacity"] = strconv.Itoa(g.DesiredCapacity)
	}
	maps.Copy(p, r.drift)
	maps.DeleteFunc(p, func(_ string, v any) bool { return v == nil })
	return p
}

// policy is what happens to the resource when it leaves the stack.
func (r *resource) policy(replaced bool) string {
	if replaced {
		return cmp.Or(r.attributes["UpdateReplacePolicy"], "Delete")
	}
	if r.typ == "AWS::RDS::DBCluster" || r.typ == "AWS::RDS::DBInstance" && r.declared()["DBClusterIdentifier"] == nil {
		return cmp.Or(r.attributes["DeletionPolicy"], "Snapshot")
	}
	return cmp.Or(r.attributes["DeletionPolicy"], "Delete")
}

// christen gives a new resource its name and its physical ID.
func (s *Sandbox) christen(st *stack, r *resource, p properties) {
	k := s.kind(r.typ)
	r.serial, r.version, r.claim = s.rand.Uint64(), 1, ""
	if r.name = p.text(k.name); r.name != "" {
		r.claim = r.name
	} else {
		suffix := "-" + strings.ToUpper(fmt.Sprintf("%012s", strconv.FormatUint(r.serial>>3, 36)))
		if p["FifoQueue"] == "true" || p["FifoTopic"] == "true" {
			suffix += ".fifo"
		}
		prefix := st.name + "-" + r.logicalID
		r.name = prefix[:min(len(prefix), cmp.Or(k.longest, 64)-len(suffix))] + suffix
		if k.lower {
			r.name = strings.ToLower(r.name)
		}
	}
	if k.unique != "" {
		r.claim = st.expand(k.unique, r, p)
	}
	if r.claim != "" {
		r.claim = r.typ + " " + st.expand(cmp.Or(k.uniqueIn, "{account} {region}"), r, p) + " " + r.claim
	}
	r.physicalID = st.expand(cmp.Or(k.id, "{name}"), r, p)
}

// expand fills in a pattern of the type table: a lower-case word in braces is a fact about the
// stack or the resource, and any other is a property, with an optional "|default".
func (st *stack) expand(pattern string, r *resource, p properties) string {
	var b strings.Builder
	for {
		literal, rest, found := strings.Cut(pattern, "{")
		b.WriteString(literal)
		if !found {
			return b.String()
		}
		var word string
		word, pattern, _ = strings.Cut(rest, "}")
		b.WriteString(st.fact(word, r, p))
	}
}

func (st *stack) fact(word string, r *resource, p properties) string {
	switch in := st.region; word {
	case "arn":
		return "arn:" + in.partition()
	case "scope":
		return in.Region + ":" + in.Account
	case "region":
		return in.Region
	case "account":
		return in.Account
	case "suffix":
		return in.urlSuffix()
	case "name":
		return r.name
	case "id":
		return r.physicalID
	case "hex":
		return fmt.Sprintf("%016x", r.serial)
	case "HEX":
		return fmt.Sprintf("%016X", r.serial)
	case "uuid":
		return formatUUID(r.serial, r.serial*31)
	case "version":
		return strconv.Itoa(r.version)
	case "certificate":
		return certificate
	case "port":
		return cmp.Or(p.text("Port"), defaultPort(p.text("Engine")))
	case "listener":
		return strings.Replace(p.text("LoadBalancerArn"), ":loadbalancer/", ":listener/", 1)
	}
	path, fallback, _ := strings.Cut(word, "|")
	return cmp.Or(p.text(path), fallback)
}

func defaultPort(engine string) string {
	switch {
	case strings.Contains(engine, "postgres"):
		return "5432"
	case engine == "memcached":
		return "11211"
	case engine == "redis" || engine == "valkey" || engine == "":
		return "6379"
	}
	return "3306"
}

// attribute is Fn::GetAtt, or Ref when name is empty.
func (s *Sandbox) attribute(st *stack, r *resource, name string) (any, error) {
	if name == "" {
		return r.physicalID, nil
	}
	p := r.declared()
	if !hasAttribute(r.typ, name, p) {
		return "", fmt.Errorf("unable to retrieve %s attribute for %s: resource %s has none as it is configured", name, r.typ, r.logicalID)
	}
	pattern, known := s.kind(r.typ).attributes[name]
	if !known {
		if v := p.at(name); v != nil {
			return v, nil
		}
		pattern = guessAttribute(r.typ, name)
	}
	if inner, isList := strings.CutPrefix(pattern, "[]"); isList {
		var list []any
		for item := range strings.FieldsSeq(inner) {
			list = append(list, st.expand(item, r, p))
		}
		return list, nil
	}
	return st.expand(pattern, r, p), nil
}

// hasAttribute is false for the attributes that exist only in some configurations.
func hasAttribute(typ, name string, p properties) bool {
	group, _, _ := strings.Cut(name, ".")
	switch typ + " " + group {
	case "AWS::ElastiCache::CacheCluster RedisEndpoint":
		return p["Engine"] != "memcached"
	case "AWS::ElastiCache::CacheCluster ConfigurationEndpoint":
		return p["Engine"] == "memcached"
	case "AWS::DynamoDB::Table StreamArn":
		return p["StreamSpecification"] != nil
	case "AWS::RDS::DBInstance MasterUserSecret":
		return p["ManageMasterUserPassword"] == "true"
	}
	return true
}

// An attribute with a plural name is a list, unless it counts or measures something, or is one that
// Service Catalog joins itself.
var (
	pluralName   = regexp.MustCompile(`([^suB]s|List)$`)
	quantityName = regexp.MustCompile(`^(Has|Number|Max|Available|ProvisioningArtifact)|(Alias|Dns|Seconds|Minutes|Days|Millis|Bytes|Details|Iops|bps)$`)
)

// guessAttribute returns a pattern of the shape that an attribute's name suggests.
func guessAttribute(typ, name string) string {
	parts := strings.Split(strings.ToLower(typ), "::")
	service, noun := parts[len(parts)-2], parts[len(parts)-1]
	ends := func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) }
	host := "{hex}." + service + ".{region}.{suffix}"
	switch {
	case ends("addresses") || ends("ips"):
		return "[]10.0.0.10 10.0.0.11"
	case ends("arns"):
		return "[]" + guessAttribute(typ, name[:len(name)-1])
	case pluralName.MatchString(name) && !quantityName.MatchString(name):
		return "[]" + name + "-{hex}"
	case ends("arn"):
		return "{arn}:" + service + ":{scope}:" + noun + "/{name}"
	case ends("url") || ends("uri"):
		return "https://" + host
	case ends("port"):
		return "443"
	case ends("ip") || ends("ipaddress"):
		return "10.0.0.10"
	case ends("address") || ends("endpoint") || ends("dnsname") || ends("domainname"):
		return host
	case ends("name"):
		return "{name}"
	case ends("id"):
		return "{id}"
	}
	return name + "-{hex}"
}

package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Publish is what a model publishes unless an object says otherwise. A nil entry is not published.
type Publish struct {
	ConfigMap, Secret *PublishData
	Service           *PublishService
	// Derived holds publish.values: what the model derives from its outputs.
	Derived map[string]Expression
}

// PublishData describes a ConfigMap or Secret.
type PublishData struct {
	AllOutputs     bool
	Keys, Literals map[string]string
}

// PublishService lists, best first, where a Service's host and port come from.
type PublishService struct{ Host, Port []string }

// What can be published besides outputs.
const (
	sourceRegion      = "region"
	sourceServiceName = "serviceName"
)

// PublishSources returns the names that keys, hosts and ports may use.
func (m *Model) PublishSources() []string {
	var names []string
	for _, o := range m.DeclaredOutputs {
		names = append(names, o.Name)
	}
	return slices.Concat(names, slices.Sorted(maps.Keys(m.Publish.Derived)), []string{sourceRegion, sourceServiceName})
}

// The kinds of Publication.
const (
	PublishesConfigMap = "ConfigMap"
	PublishesSecret    = "Secret"
	PublishesService   = "Service"
)

// maxPublishedBytes is what an API server takes in a ConfigMap or Secret.
const maxPublishedBytes = 1 << 20

// Publication is a ConfigMap or Secret with its Data, or an ExternalName Service with its Host and Port.
type Publication struct {
	Kind, Name string
	Data       map[string]string
	Host       string
	Port       int32 // 0 for none
}

// Publications returns what an object publishes, given its status.outputs and spec.stack.publish. An entry with a
// mistake is left out and named in the error, and the others are still returned.
func (m *Model) Publications(name, region string, outputs map[string]string, user *v1alpha1.Publish) ([]Publication, error) {
	user = cmp.Or(user, &v1alpha1.Publish{})
	if user.Disabled {
		return nil, nil
	}
	p := publisher{model: m, names: m.PublishedNames(name, user), outputs: outputs}
	p.values = map[string]string{sourceRegion: region, sourceServiceName: strings.ReplaceAll(name, ".", "-")}
	if user.Service != nil && user.Service.Name != "" {
		p.values[sourceServiceName] = user.Service.Name
	}
	errs := []error{m.derive(p.values, outputs, region)}
	maps.Copy(p.values, outputs)

	var publications []Publication
	add := func(publication *Publication, err error) {
		if errs = append(errs, err); err == nil && publication != nil {
			publications = append(publications, *publication)
		}
	}
	add(p.data(PublishesConfigMap, m.Publish.ConfigMap, user.ConfigMap))
	add(p.data(PublishesSecret, m.Publish.Secret, user.Secret))
	add(p.service(user.Service))
	return publications, errors.Join(errs...)
}

// derive adds publish.values to values. Only a limit is an error.
func (m *Model) derive(values, outputs map[string]string, region string) error {
	if len(m.Publish.Derived) == 0 {
		return nil
	}
	defer limit.TakeTurn()()
	s := &scope{render: &render{budget: &limit.Budget{}, variables: map[string]any{"outputs": outputs, sourceRegion: region}}}
	for _, key := range slices.Sorted(maps.Keys(m.Publish.Derived)) {
		// It fails when the stack lacks an output that it reads, and is then missing too.
		if n, err := m.Publish.Derived[key].Node(s); err == nil {
			values[key] = n.Scalar()
		} else if s.budget.Err() != nil {
			return fmt.Errorf("publish.values.%s of the kind %s: %w", key, m.Kind, err)
		}
	}
	return nil
}

// PublishedNames returns the name that an object may publish under, by kind of Publication. It needs no outputs.
func (m *Model) PublishedNames(name string, user *v1alpha1.Publish) map[string]string {
	user, name = cmp.Or(user, &v1alpha1.Publish{}), strings.ReplaceAll(name, ".", "-")
	names := map[string]string{}
	add := func(kind string, byDefault, given, disabled bool, chosen string) {
		if (byDefault || given) && !disabled && !user.Disabled {
			names[kind] = cmp.Or(chosen, name)
		}
	}
	configMap, secret := cmp.Or(user.ConfigMap, &v1alpha1.PublishData{}), cmp.Or(user.Secret, &v1alpha1.PublishData{})
	service := cmp.Or(user.Service, &v1alpha1.PublishService{})
	add(PublishesConfigMap, m.Publish.ConfigMap != nil, user.ConfigMap != nil, configMap.Disabled, configMap.Name)
	add(PublishesSecret, m.Publish.Secret != nil, user.Secret != nil, secret.Disabled, secret.Name)
	add(PublishesService, m.Publish.Service != nil, user.Service != nil, service.Disabled, service.Name)
	return names
}

type publisher struct {
	model                  *Model
	names, outputs, values map[string]string
}

// checkSource refuses a name that neither the model nor the stack knows.
func (p publisher) checkSource(path, source string) error {
	known := append(p.model.PublishSources(), slices.Sorted(maps.Keys(p.outputs))...)
	if slices.Contains(known, source) {
		return nil
	}
	slices.Sort(known)
	return invalid(path, "names the unknown output %q; %s", source, template.Suggest(source, slices.Compact(known)))
}

func (p publisher) data(kind string, want *PublishData, user *v1alpha1.PublishData) (*Publication, error) {
	if p.names[kind] == "" {
		return nil, nil
	}
	result := &Publication{Kind: kind, Name: p.names[kind], Data: map[string]string{}}
	if user != nil {
		want = &PublishData{AllOutputs: len(user.Keys) == 0, Keys: user.Keys, Literals: user.Literals}
		for _, key := range slices.Sorted(maps.Keys(user.Keys)) {
			if err := p.checkSource("stack.publish."+LowerLeading(kind)+".keys."+key, user.Keys[key]); err != nil {
				return nil, err
			}
		}
	}
	if want.AllOutputs {
		maps.Copy(result.Data, p.outputs)
	}
	for key, source := range want.Keys {
		if value, ok := p.values[source]; ok {
			result.Data[key] = value
		}
	}
	maps.Copy(result.Data, want.Literals)
	size := 0
	for _, value := range result.Data {
		size += len(value)
	}
	if size > maxPublishedBytes {
		return nil, fmt.Errorf("the %s %s would hold more than Kubernetes' limit of 1 MiB; publish fewer keys", kind, result.Name)
	}
	return result, nil
}

func (p publisher) service(user *v1alpha1.PublishService) (*Publication, error) {
	const path = "stack.publish.service"
	if p.names[PublishesService] == "" {
		return nil, nil
	}
	want := *cmp.Or(p.model.Publish.Service, &PublishService{})
	user = cmp.Or(user, &v1alpha1.PublishService{})
	var errs []error
	if user.Host != "" {
		want.Host, errs = []string{user.Host}, append(errs, p.checkSource(path+".host", user.Host))
	}
	if user.Port != "" {
		want.Port = []string{user.Port}
		if !IsPort(user.Port) {
			errs = append(errs, p.checkSource(path+".port", user.Port))
		}
	}
	name, host, port := p.names[PublishesService], hostOf(p.first(want.Host)), p.first(want.Port)
	switch err := errors.Join(errs...); {
	case err != nil:
		return nil, err
	case len(want.Host) == 0:
		return nil, invalid(path+".host", "is needed, since the kind %s has no host of its own; name the output that holds it", p.model.Kind)
	case host == "":
		return nil, nil
	case len(validation.IsDNS1035Label(name)) > 0:
		return nil, fmt.Errorf("a Service cannot be named %q; set spec.%s.name to up to 63 lower-case letters, digits and hyphens, starting with a letter", name, path)
	case len(validation.IsDNS1123Subdomain(strings.TrimSuffix(host, "."))) > 0:
		return nil, fmt.Errorf("%q is not a host name; set spec.%s.host to an output that holds one", host, path)
	case port != "" && !IsPort(port):
		return nil, fmt.Errorf("%q is not a port; set spec.%s.port to a number or an output that holds one", port, path)
	}
	number, _ := strconv.ParseUint(port, 10, 16) // 0 when there is none
	return &Publication{Kind: PublishesService, Name: name, Host: host, Port: int32(uint16(number))}, nil
}

// first returns the value of the first source that has one. A port number stands for itself.
func (p publisher) first(sources []string) string {
	for _, source := range sources {
		if IsPort(source) {
			return source
		}
		if value := p.values[source]; value != "" {
			return value
		}
	}
	return ""
}

// hostOf takes the host from a URL, and lowers it: AWS keeps capitals in some DNS names, which Kubernetes refuses.
func hostOf(text string) string {
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		text = u.Hostname()
	}
	return strings.ToLower(text)
}

// IsPort reports whether text is a port number.
func IsPort(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return err == nil && n > 0
}

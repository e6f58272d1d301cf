package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// schema is a resource provider schema from RegisterType.
type schema struct {
	text string
	kind kind
}

// RegisterType adds a resource provider schema for DescribeType. For a type that the sandbox does
// not know, the schema's create-only properties also decide what a change replaces.
func (s *Sandbox) RegisterType(text []byte) error {
	var doc struct {
		TypeName                                              string
		CreateOnlyProperties, ConditionalCreateOnlyProperties []string
	}
	if err := json.Unmarshal(text, &doc); err != nil {
		return fmt.Errorf("reading the schema: %w", err)
	}
	if doc.TypeName == "" {
		return errors.New("the schema has no typeName")
	}
	paths := func(pointers []string) string {
		return strings.NewReplacer("/properties/", "", "/", ".").Replace(strings.Join(pointers, " "))
	}
	defer s.lock()()
	s.schemas[doc.TypeName] = schema{string(text), kind{
		createOnly: paths(doc.CreateOnlyProperties), conditionalInPlace: paths(doc.ConditionalCreateOnlyProperties),
	}}
	return nil
}

func (s *Sandbox) kind(typ string) kind {
	if k, ok := kinds[typ]; ok {
		return k
	}
	return s.schemas[typ].kind
}

func (s *Sandbox) describeType(r *request) error {
	name := r.param("TypeName")
	found, ok := s.schemas[name]
	if !ok {
		return &apiError{http.StatusNotFound, "TypeNotFoundException", "The type '" + name + "' cannot be found."}
	}
	r.out.fields("Arn", Scope{Region: r.region.Region}.arn("cloudformation", "type/resource/"+strings.ReplaceAll(name, "::", "-")),
		"Type", "RESOURCE", "TypeName", name, "Schema", found.text, "Visibility", "PUBLIC",
		"ProvisioningType", "FULLY_MUTABLE", "DeprecatedStatus", "LIVE")
	return nil
}

package model

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/aws-operator/aws-operator/internal/model/regex"
	"github.com/aws-operator/aws-operator/internal/template"
)

var builtinDescriptions = map[string]string{
	"ClusterName":  "The name of the cluster that the operator runs in.",
	"Namespace":    "The namespace of the Kubernetes object.",
	"ResourceName": "The name of the Kubernetes object.",
}

// declaration returns the parameter's entry as it is sent. The CRD has already checked its constraints, and
// leaving them out keeps the body small and the digest blind to edits of descriptions.
func (p *Parameter) declaration() *template.Node {
	n := &template.Node{Kind: template.Map}
	n.Add("Type", template.NewString(p.cloudFormationType()))
	if text, ok := p.defaultText(); ok {
		value := template.NewString(text)
		if p.cloudFormationType() == "Number" && p.Field.Default != nil && p.Field.Type.isNumber() {
			value.Kind = template.Number
		}
		n.Add("Default", value)
	}
	if p.Secret() {
		n.Add("NoEcho", &template.Node{Kind: template.Bool, Text: "true"})
	}
	if p.Field != nil && p.Field.ParameterPattern != "" {
		pattern := p.Field.ParameterPattern
		if p.Optional {
			pattern = "^$|" + pattern
		}
		n.Add("AllowedPattern", template.NewString(pattern))
		addText(n, "ConstraintDescription", p.Field.ConstraintDescription)
	}
	return n
}

func (p *Parameter) cloudFormationType() string {
	text, hasDefault := p.defaultText()
	f, mayBeEmpty := p.Field, hasDefault && text == ""
	switch {
	case f != nil && f.ParameterType != "" && !p.Optional:
		return f.ParameterType
	case p.List:
		return "CommaDelimitedList"
	case f != nil && !mayBeEmpty && f.Type.isNumber():
		return "Number"
	}
	return "String"
}

func (p *Parameter) defaultText() (text string, ok bool) {
	switch f := p.Field; {
	case f == nil:
		return "", false
	case f.ParameterDefault != nil:
		return *f.ParameterDefault, true
	default:
		return template.TextOf(f.Default), f.Default != nil || !f.AlwaysSet()
	}
}

// documented returns the declaration for those who read the template or deploy it by themselves.
// value is the parameter's in the render with no spec.
func (p *Parameter) documented(value string) *template.Node {
	n, f := p.declaration(), p.Field
	switch {
	case p.Presence != nil:
		addText(n, "Description", "Whether spec."+p.Presence.Path+" is set.")
	case p.Computed != nil:
		addText(n, "Description", "The operator sets this to "+p.Computed.Source())
	case f == nil:
		addText(n, "Description", builtinDescriptions[p.Name])
	default:
		addText(n, "Description", f.Description)
	}
	if p.Presence != nil || p.Computed != nil && (p.Boolean || value == "") {
		n.Add("Default", template.NewString(value))
	}
	// What users type into a reference is not what the parameter gets.
	text, hasDefault := p.defaultText()
	if f != nil && f.Ref == nil && f.ParameterDefault == nil && (!hasDefault || text != "" || f.Default == "") {
		addConstraints(n, f, p.cloudFormationType())
	}
	return n
}

func addConstraints(n *template.Node, f *Field, parameterType string) {
	member, before := cmp.Or(f.Items, f), len(n.Pairs)
	allowed := member.Enum
	if member.Type == Boolean && allowed == nil {
		allowed = []any{true, false}
	}
	if allowed != nil && member.Ref == nil {
		list := template.NewList()
		for _, value := range allowed {
			item := template.NewString(template.TextOf(value))
			if parameterType == "Number" && member.Type.isNumber() {
				item.Kind = template.Number
			}
			list.Items = append(list.Items, item)
		}
		n.Add("AllowedValues", list)
	}
	switch parameterType {
	case "Number":
		addNumber(n, "MinValue", f.Minimum)
		addNumber(n, "MaxValue", f.Maximum)
	case "String":
		addNumber(n, "MinLength", f.MinLength)
		addNumber(n, "MaxLength", f.MaxLength)
		// CloudFormation matches the whole value, and its dialect lacks some of RE2's classes.
		_, anchored := regex.Unanchor(f.Pattern)
		if anchored && f.ParameterPattern == "" && !strings.Contains(f.Pattern, "[:") && !strings.Contains(f.Pattern, `\p`) {
			n.Add("AllowedPattern", template.NewString(f.Pattern))
		}
	}
	if len(n.Pairs) > before && f.ParameterPattern == "" {
		addText(n, "ConstraintDescription", f.ConstraintDescription)
	}
}

func addText(n *template.Node, key, text string) {
	const most = 4000
	if text = template.OneLine(text); utf8.RuneCountInString(text) > most {
		text = string([]rune(text)[:most])
	}
	if text != "" {
		n.Add(key, template.NewString(text))
	}
}

func addNumber[T int64 | float64](n *template.Node, key string, value *T) {
	if value != nil {
		n.Add(key, &template.Node{Kind: template.Number, Text: template.TextOf(*value)})
	}
}

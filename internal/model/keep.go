package model

import (
	"slices"

	"github.com/aws-operator/aws-operator/internal/template"
)

// Keep names resources that outlive the stack although an edit can remove them, which a DeletionPolicy cannot say.
type Keep struct {
	// When is the boolean parameter that must be true in the stack.
	When      string
	Resources []string
	// Parameters are the values that the stack gets first, to strip the resources of what must not stay.
	Parameters map[string]string
}

// Retain returns a stack's template with the resources retained.
func (k *Keep) Retain(body string) (string, error) {
	root, err := template.ParseNode("the stack's template", []byte(body), "the template", "")
	if err != nil {
		return "", err
	}
	for _, name := range k.Resources {
		resource := root.Get("Resources").Get(name)
		if !resource.Is(template.Map) {
			continue
		}
		resource.Pairs = slices.DeleteFunc(resource.Pairs, func(p template.Pair) bool { return p.Key == "DeletionPolicy" })
		resource.Add("DeletionPolicy", template.NewString("Retain"))
		if resource.Get("Metadata") == nil {
			// AWS's guide does not count a new DeletionPolicy alone as an update.
			metadata := &template.Node{Kind: template.Map}
			metadata.Add("KeptOnDelete", template.NewString("true"))
			resource.Add("Metadata", metadata)
		}
	}
	return root.JSON(), nil
}

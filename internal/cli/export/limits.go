package export

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// sizeAsJSON is the size of a manifest as kubectl sends it.
func sizeAsJSON(text []byte) int {
	encoded, _ := yaml.YAMLToJSON(text) // refusals reports a manifest that cannot be read.
	return len(encoded)
}

// needsServerSide allows for the longest namespace, since a manifest need not name its own.
func needsServerSide(text []byte) bool {
	return offline.NeedsServerSide(text, strings.Repeat("n", validation.DNS1123LabelMaxLength))
}

func sizeWarnings(m *manifest, size int, serverSide bool) []string {
	const useURL = "Put the template in S3, and give spec.templateURL in place of spec.template."
	var w warningList
	if m.parsed != nil {
		compact := len(m.parsed.Body())
		w.addIf(compact > limit.TemplateBytes, "The template is %d bytes as the JSON that the operator sends, and CloudFormation takes %d. %s",
			compact, limit.TemplateBytes, useURL)
		w.addIf(compact > stack.MaxInlineBody && compact <= limit.TemplateBytes,
			"The template is %d bytes in compact form, and CloudFormation takes %d inline. Start the operator with --bucket.", compact, stack.MaxInlineBody)
	}
	w.addIf(size > object.MaxSize, "The object is %d bytes, and may take %d. %s", size, object.MaxSize, useURL)
	w.addIf(size <= object.MaxSize && serverSide,
		"The object is %d bytes, too large for the 256 KiB annotation that kubectl apply keeps. Use kubectl apply --server-side.", size)
	return w
}

// refusals says what the API server or the operator would not take, by their own checks.
func refusals(checker *offline.Checker, m *manifest, text []byte) (found []string) {
	if m.parseErr != nil {
		return []string{"The operator would refuse the template until you edit it: " + stack.Sentence(m.parseErr.Error())}
	}
	for _, mistake := range checker.Mistakes(text) {
		found = append(found, "The manifest would be refused until you edit it: "+stack.Sentence(strings.TrimSuffix(mistake.Message+"; "+mistake.Hint, "; ")))
	}
	return found
}

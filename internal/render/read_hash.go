package render

import (
	"slices"
	"strconv"

	"github.com/aws-operator/aws-operator/internal/digest"
)

// ReadHash covers all that ValuesHash takes from outside the spec, whatever the model's defaults. Keep the two in step.
func (r *Resolved) ReadHash(filled Filled) string {
	var read []string
	for _, value := range r.Inputs {
		if !value.Secret {
			read = append(read, digest.Of(value.Path, value.Text, strconv.FormatBool(value.Gone)))
		}
	}
	// Their order can follow that of the model's fields.
	slices.Sort(read)
	return digest.Of(digest.Of(read...), digest.OfMap(r.SecretIDs), r.Override.Body, digest.Of(filled.Hashed...),
		digest.Of(r.Peers.always...), digest.Of(r.Peers.whenIsolated...))
}

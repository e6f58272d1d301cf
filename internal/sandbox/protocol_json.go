package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// identifyJSON reads the action of the JSON protocols from X-Amz-Target.
func identifyJSON(r *request) (action, target string, err error) {
	_, action, _ = strings.Cut(r.http.Header.Get("X-Amz-Target"), ".")
	var in struct{ QueueURL, QueueName, Name string }
	if json.Unmarshal(r.body, &in) != nil {
		return action, "", badRequest("SerializationException", "The sandbox speaks only the JSON protocol of %s.", r.call.Service)
	}
	return action, cmp.Or(in.QueueURL[strings.LastIndexByte(in.QueueURL, '/')+1:], in.QueueName, in.Name), nil
}

// fields is a JSON reply.
type fields map[string]any

// jsonAction serves a JSON action that implements the fields of In and no others.
func jsonAction[In any](h func(*Sandbox, *request, In) (fields, error)) handler {
	return func(s *Sandbox, r *request) error {
		var in In
		if err := decodeStrictly(r.body, &in); err != nil {
			return notImplemented(fmt.Sprintf("this input to %s (%v)", r.call.Action, err))
		}
		out, err := h(s, r, in)
		if err == nil {
			r.writeJSON(out)
		}
		return err
	}
}

func decodeStrictly(body []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(body))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

func (r *request) writeJSON(v any) {
	contentType := r.http.Header.Get("Content-Type")
	if !strings.HasPrefix(contentType, "application/x-amz-json") {
		contentType = "application/json"
	}
	r.header.Set("Content-Type", contentType)
	_ = json.NewEncoder(&r.out).Encode(v) // replies hold nothing that cannot be encoded
}

func jsonErrorBody(r *request, e *apiError) {
	r.header.Set("X-Amzn-Errortype", e.code)
	r.writeJSON(fields{"__type": e.code, "message": e.message})
}

package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// service is one AWS API and the protocol that it speaks.
type service struct {
	// identify names the action of a request, and what it is about.
	identify  func(r *request) (action, target string, err error)
	actions   map[string]action
	errorBody func(r *request, e *apiError)
	namespace string
	throttled *apiError
	// denied and expired are the codes of those errors, and deniedStatus their HTTP status.
	denied, expired string
	deniedStatus    int
}

type action struct {
	mutating bool
	handle   handler
}

type handler func(*Sandbox, *request) error

func reads(h handler) action  { return action{false, h} }
func writes(h handler) action { return action{true, h} }

var services = map[string]*service{
	serviceCloudFormation: newQueryService("http://cloudformation.amazonaws.com/doc/2010-05-15/", cloudFormationActions),
	"autoscaling":         newQueryService("http://autoscaling.amazonaws.com/doc/2011-01-01/", autoScalingActions),
	"sts":                 newQueryService("https://sts.amazonaws.com/doc/2011-06-15/", stsActions),
	"sns":                 snsService(),
	"sqs":                 &sqsService,
	"ssm":                 &ssmService,
	"eks":                 &eksService,
	"s3":                  &s3Service,
}

// apiError is an error as AWS sends it.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.message }

func badRequest(code, format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func validationError(format string, args ...any) *apiError {
	return badRequest("ValidationError", format, args...)
}

func constraintError(value, field, constraint string) *apiError {
	return validationError("1 validation error detected: Value '%s' at '%s' failed to satisfy constraint: Member must %s",
		value, field, constraint)
}

func notImplemented(what string) *apiError {
	return badRequest("NotImplemented", "The sandbox does not implement %s.", what)
}

func (r *request) accessDenied(action string) *apiError {
	return &apiError{r.service.deniedStatus, r.service.denied, fmt.Sprintf(
		"User: %s is not authorized to perform: %s:%s on resource: %s because no identity-based policy allows the %[2]s:%[3]s action",
		r.caller.arn(r.region.Scope), r.call.Service, action, cmp.Or(r.call.Stack, r.call.Target, "*"))}
}

func (r *request) expiredToken() *apiError {
	return &apiError{r.service.deniedStatus, r.service.expired, "The security token included in the request is expired"}
}

// writeError replaces the reply. An error with no code of its own is a template's.
func (r *request) writeError(err error) *apiError {
	e, ok := errors.AsType[*apiError](err)
	if !ok {
		e = validationError("%v", err)
	}
	r.status = e.status
	r.out.Reset()
	r.service.errorBody(r, e)
	return e
}

func (e *apiError) blame() string {
	if e.status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

// queryService is the query protocol: a form in, XML out.
var queryService = service{
	throttled: badRequest("Throttling", "Rate exceeded"),
	denied:    "AccessDenied", expired: "ExpiredToken", deniedStatus: http.StatusForbidden,
	identify: func(r *request) (_, _ string, err error) {
		if r.form, err = url.ParseQuery(cmp.Or(string(r.body), r.http.URL.RawQuery)); err != nil {
			return "", "", badRequest("MalformedQueryString", "%v", err)
		}
		get := r.form.Get
		return get("Action"), cmp.Or(get("RoleArn"), get("TopicArn"), get("Name"), get("AutoScalingGroupName"),
			get("ChangeSetName"), get("TypeName")), nil
	},
	errorBody: func(r *request, e *apiError) {
		r.header.Set("Content-Type", "text/xml")
		r.out.root("ErrorResponse", r.service.namespace, func() {
			r.out.element("Error", func() { r.out.fields("Type", e.blame(), "Code", e.code, "Message", e.message) })
			r.out.fields("RequestId", r.id)
		})
	},
}

func newQueryService(namespace string, actions map[string]action) *service {
	s := queryService
	s.namespace, s.actions = namespace, actions
	return &s
}

// query serves a query action that implements the given space-separated parameters and no others.
func query(parameters string, h handler) handler {
	known := strings.Fields(parameters + " Action Version")
	return func(s *Sandbox, r *request) (err error) {
		for key := range r.form {
			if name, _, _ := strings.Cut(key, "."); !slices.Contains(known, name) {
				return notImplemented("the parameter " + name + " of " + r.call.Action)
			}
		}
		r.header.Set("Content-Type", "text/xml")
		r.out.root(r.call.Action+"Response", r.service.namespace, func() {
			r.out.element(r.call.Action+"Result", func() { err = h(s, r) })
			r.out.element("ResponseMetadata", func() { r.out.fields("RequestId", r.id) })
		})
		return err
	}
}

// param returns a copy of a form value, so that keeping it does not keep the whole request.
func (r *request) param(name string) string { return strings.Clone(r.form.Get(name)) }

func (r *request) flag(name string) bool { return r.form.Get(name) == "true" }

// list reads a list of strings. An empty list is given; an omitted one is not.
func (r *request) list(name string) (items []string, given bool) {
	for i := 1; r.form.Has(name + ".member." + strconv.Itoa(i)); i++ {
		items = append(items, r.param(name+".member."+strconv.Itoa(i)))
	}
	return items, len(items) > 0 || r.form.Has(name)
}

// entries returns the prefix of each structure in a list, such as "Tags.member.1.".
func (r *request) entries(list, keyField string) []string {
	var prefixes []string
	for i := 1; r.form.Has(list + "." + strconv.Itoa(i) + "." + keyField); i++ {
		prefixes = append(prefixes, list+"."+strconv.Itoa(i)+".")
	}
	return prefixes
}

// pageOf returns the page of items that the request's NextToken asks for, and writes the next token.
func pageOf[T any](r *request, items []T, size int) ([]T, error) {
	start, err := r.pageToken(0, len(items))
	if err != nil {
		return nil, err
	}
	if start+size < len(items) {
		r.out.fields("NextToken", strconv.Itoa(start+size))
	}
	return items[start:min(start+size, len(items))], nil
}

// newestFirst pages backwards through a list that only grows, so that additions shift no page.
func newestFirst[T any](r *request, items []T, size int, wanted func(T) bool) ([]T, error) {
	end, err := r.pageToken(len(items), len(items))
	if err != nil {
		return nil, err
	}
	var page []T
	for i, item := range slices.Backward(items[:end]) {
		if !wanted(item) {
			continue
		}
		if len(page) == size {
			r.out.fields("NextToken", strconv.Itoa(i+1))
			break
		}
		page = append(page, item)
	}
	return page, nil
}

func (r *request) pageToken(absent, limit int) (int, error) {
	token := r.form.Get("NextToken")
	if token == "" {
		return absent, nil
	}
	n, err := strconv.Atoi(token)
	if err != nil || n < 0 {
		return 0, validationError("Invalid NextToken")
	}
	return min(n, limit), nil
}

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

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

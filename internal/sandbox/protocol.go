package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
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
func (r *request) writeError(err error) {
	e, ok := errors.AsType[*apiError](err)
	if !ok {
		e = validationError("%v", err)
	}
	// Some messages echo a whole template.
	r.call.Error, r.call.Message = e.code, strings.Clone(e.message[:min(len(e.message), 512)])
	r.status = e.status
	r.out.Reset()
	r.service.errorBody(r, e)
}

func (e *apiError) blame() string {
	if e.status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

package sandbox

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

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

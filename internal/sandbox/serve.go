package sandbox

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
)

const (
	serviceCloudFormation = "cloudformation"
	// maxBody bounds a request. The largest that the services need is a 1 MiB message or template.
	maxBody = 8 << 20
)

var errDisconnected = &apiError{code: "Disconnected", message: "The connection was dropped."}

// request is one call on its way through the sandbox.
type request struct {
	http      *http.Request
	body      []byte
	form      url.Values
	service   *service
	accessKey string
	caller    *identity
	region    *region
	call      *Call
	id        string

	status int
	header http.Header
	out    xmlWriter
}

// ServeHTTP answers AWS calls, and the control API under /_sandbox/.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r, answered := s.serve(req)
	if !answered {
		panic(http.ErrAbortHandler) // net/http's way to drop a connection
	}
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.out.Bytes()) // the client may have gone
}

// RoundTrip answers a request with no network, whatever host it names.
func (s *Sandbox) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	r, answered := s.serve(req)
	if !answered {
		return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	}
	length := int64(r.out.Len())
	if req.Method == http.MethodHead {
		r.out.Reset()
	}
	return &http.Response{
		Status: strconv.Itoa(r.status) + " " + http.StatusText(r.status), StatusCode: r.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: req,
		Header: r.header, ContentLength: length, Body: io.NopCloser(bytes.NewReader(r.out.Bytes())),
	}, nil
}

func (s *Sandbox) serve(req *http.Request) (r *request, answered bool) {
	r = &request{http: req, call: &Call{}, service: &queryService, status: http.StatusOK, header: http.Header{}}
	err := r.readBody()
	switch {
	case strings.HasPrefix(req.URL.Path, controlPrefix):
		s.serveControl(r, err)
	case err != nil:
		r.writeError(err)
	default:
		if err := r.route(); err != nil {
			r.writeError(err)
		} else if !s.serveCall(r) {
			return r, false
		}
	}
	r.header.Set("Content-Length", strconv.Itoa(r.out.Len()))
	return r, true
}

func (r *request) readBody() (err error) {
	if r.http.Body == nil {
		return nil
	}
	if r.body, err = io.ReadAll(io.LimitReader(r.http.Body, maxBody+1)); err != nil {
		return badRequest("IncompleteBody", "The request body could not be read: %v", err)
	}
	if len(r.body) > maxBody {
		return &apiError{http.StatusRequestEntityTooLarge, "RequestEntityTooLarge", "The sandbox takes requests of up to 8 MiB."}
	}
	return nil
}

// route finds the service and region in the SigV4 credential scope. The signature is not checked.
func (r *request) route() error {
	_, credential, _ := strings.Cut(r.http.Header.Get("Authorization"), "Credential=")
	scope := strings.SplitN(strings.Clone(credential[:strings.IndexByte(credential+",", ',')]), "/", 5)
	if len(scope) != 5 {
		return &apiError{http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token"}
	}
	r.accessKey, r.call.Region, r.call.Service = scope[0], scope[2], scope[3]
	service, ok := services[r.call.Service]
	if !ok {
		return notImplemented("the service " + r.call.Service)
	}
	r.service = service
	action, target, err := service.identify(r)
	r.call.Action, r.call.Target = strings.Clone(action), strings.Clone(target)
	r.call.Mutating = service.actions[action].mutating
	return err
}

func (s *Sandbox) serveCall(r *request) (answered bool) {
	hooks := s.admit(r)
	var err error
	if hooks.Before != nil && hooks.Before(*r.call) != nil {
		err = errDisconnected
	}
	call := s.execute(r, err)
	if hooks.After != nil && call.Error != errDisconnected.code && hooks.After(call) != nil {
		defer s.lock()()
		r.call.ReplyLost = true
		return false
	}
	return !call.ReplyLost
}

// admit works out who is calling, and about which stack.
func (s *Sandbox) admit(r *request) Hooks {
	defer s.lock()()
	r.caller = s.identity(r.accessKey)
	r.region = s.region(Scope{r.caller.account, r.call.Region})
	r.call.Time, r.call.Account, r.call.Role = s.now, r.caller.account, r.caller.role
	r.id = formatUUID(uint64(s.now.UnixNano()), s.sequence)
	r.header.Set("X-Amzn-Requestid", r.id)
	if r.call.Service == serviceCloudFormation {
		r.call.Stack, r.call.Token = strings.Clone(r.stackName()), strings.Clone(r.form.Get("ClientRequestToken"))
	}
	return s.hooks
}

// execute serves and logs a call, unless err has already decided its fate.
func (s *Sandbox) execute(r *request, err error) Call {
	defer s.lock()()
	if err == nil {
		err = s.applyFaults(r)
	}
	if err == nil {
		err = s.dispatch(r)
	}
	if err != nil {
		r.writeError(err)
		r.call.ReplyLost = r.call.ReplyLost || errors.Is(err, errDisconnected)
	}
	s.log.add(r.call)
	return *r.call
}

func (s *Sandbox) dispatch(r *request) error {
	if r.caller.expired(s.now) {
		return r.expiredToken()
	}
	action, ok := r.service.actions[r.call.Action]
	if !ok {
		return notImplemented(r.call.Service + ":" + r.call.Action)
	}
	return action.handle(s, r)
}

package sandbox

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

type bucket struct {
	scope   Scope
	objects map[string]*object
}

type object struct {
	Object
	modified time.Time
	checksum http.Header
}

var s3Service = service{
	identify:  identifyS3,
	throttled: &apiError{http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate."},
	denied:    "AccessDenied", expired: "ExpiredToken", deniedStatus: http.StatusForbidden,
	errorBody: func(r *request, e *apiError) {
		r.header.Set("Content-Type", "application/xml")
		r.out.element("Error", func() { r.out.fields("Code", e.code, "Message", e.message, "RequestId", r.id) })
	},
	actions: map[string]action{
		"CreateBucket": writes((*Sandbox).createBucket),
		"HeadBucket":   reads(onBucket(func(*Sandbox, *request, *bucket, string) error { return nil })),
		"PutObject":    writes(onBucket((*Sandbox).putObject)),
		"GetObject":    reads(onBucket((*Sandbox).getObject)),
		"HeadObject":   reads(onBucket((*Sandbox).getObject)),
	},
}

var (
	bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	s3Host     = regexp.MustCompile(`^(?:(.+)\.)?s3(?:[.-](?:dualstack\.)?[a-z]{2}(?:-[a-z]+)+-\d)?\.amazonaws\.com(?:\.cn)?$`)
)

// objectPath is the "bucket/key" that a URL names, in path or virtual-host style.
func objectPath(host, path string) string {
	if m := s3Host.FindStringSubmatch(host); m != nil && m[1] != "" {
		return m[1] + path
	}
	return strings.TrimPrefix(path, "/")
}

func (r *request) host() string { return cmp.Or(r.http.Host, r.http.URL.Host) }

func identifyS3(r *request) (action, target string, err error) {
	target = objectPath(r.host(), r.http.URL.Path)
	name, key, _ := strings.Cut(target, "/")
	method := r.http.Method
	subresources := r.http.URL.Query()
	subresources.Del("x-id")
	switch {
	case len(subresources) > 0 || r.http.Header.Get("X-Amz-Copy-Source") != "" || r.http.Header.Get("Range") != "":
		return method + " " + r.http.URL.RequestURI(), target, nil
	case key == "" && method == http.MethodPut:
		return "CreateBucket", name, nil
	}
	verb := method[:1] + strings.ToLower(method[1:])
	if key == "" {
		return verb + "Bucket", name, nil
	}
	return verb + "Object", target, nil
}

func onBucket(h func(s *Sandbox, r *request, b *bucket, key string) error) handler {
	return func(s *Sandbox, r *request) error {
		name, key, _ := strings.Cut(r.call.Target, "/")
		b := s.buckets[name]
		if b == nil {
			return &apiError{http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist"}
		}
		if owner := r.http.Header.Get("X-Amz-Expected-Bucket-Owner"); owner != "" && owner != b.scope.Account {
			return r.accessDenied(r.call.Action)
		}
		r.header.Set("X-Amz-Bucket-Region", b.scope.Region)
		return h(s, r, b, key)
	}
}

func (s *Sandbox) createBucket(r *request) error {
	switch b := s.buckets[r.call.Target]; {
	case !bucketName.MatchString(r.call.Target):
		return badRequest("InvalidBucketName", "The specified bucket is not valid.")
	case b == nil:
		s.addBucket(r.region.Scope, r.call.Target)
		return nil
	case b.scope.Account == r.region.Account:
		return &apiError{http.StatusConflict, "BucketAlreadyOwnedByYou", "You already own this bucket."}
	default:
		return &apiError{http.StatusConflict, "BucketAlreadyExists", "The requested bucket name is not available."}
	}
}

func (s *Sandbox) addBucket(scope Scope, name string) {
	if s.buckets[name] == nil {
		s.buckets[name] = &bucket{scope, map[string]*object{}}
	}
}

// CreateBucket makes a bucket unless it exists.
func (s *Sandbox) CreateBucket(scope Scope, name string) {
	defer s.lock()()
	s.addBucket(s.region(scope).Scope, name)
}

func (s *Sandbox) putObject(r *request, b *bucket, key string) error {
	header, body := r.http.Header, r.body
	if header.Get("If-None-Match") == "*" && b.objects[key] != nil {
		return &apiError{http.StatusPreconditionFailed, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold"}
	}
	if strings.HasPrefix(header.Get("X-Amz-Content-Sha256"), "STREAMING-") {
		var ok bool
		if body, ok = unchunk(body); !ok {
			return badRequest("IncompleteBody", "The request body is not in aws-chunked encoding.")
		}
	}
	name, _, _ := strings.Cut(r.call.Target, "/")
	o := &object{Object{name, key, string(body), header.Get("X-Amz-Acl"), header.Get("X-Amz-Server-Side-Encryption")}, s.now, http.Header{}}
	for name, values := range header {
		if strings.HasPrefix(name, "X-Amz-Checksum-") {
			o.checksum[name] = values
		}
	}
	b.objects[key] = o
	r.header.Set("ETag", strconv.Quote(md5Hex(o.Body)))
	return nil
}

// unchunk undoes the encoding in which SDKs stream a body ahead of its checksum.
func unchunk(body []byte) (data []byte, ok bool) {
	for {
		line, rest, _ := bytes.Cut(body, []byte("\r\n"))
		digits, _, _ := bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseInt(string(digits), 16, 32)
		if err != nil || size < 0 || int(size) > len(rest) {
			return nil, false
		}
		if size == 0 {
			return data, true
		}
		data, body = append(data, rest[:size]...), bytes.TrimPrefix(rest[size:], []byte("\r\n"))
	}
}

func (s *Sandbox) getObject(r *request, b *bucket, key string) error {
	o := b.objects[key]
	if o == nil {
		return &apiError{http.StatusNotFound, "NoSuchKey", "The specified key does not exist."}
	}
	for name, values := range o.checksum {
		r.header[name] = values
	}
	r.header.Set("ETag", strconv.Quote(md5Hex(o.Body)))
	r.header.Set("Last-Modified", o.modified.UTC().Format(http.TimeFormat))
	r.header.Set("Content-Type", "binary/octet-stream")
	r.out.WriteString(o.Body)
	return nil
}

// templateAt reads a TemplateURL from the sandbox's own buckets. It never uses the network.
func (s *Sandbox) templateAt(r *request, address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || len(address) > 5120 || u.Host != r.host() && (u.Scheme != "https" || !s3Host.MatchString(u.Host)) {
		return "", validationError("TemplateURL must be a supported URL.")
	}
	path := objectPath(u.Host, u.Path)
	name, key, _ := strings.Cut(path, "/")
	switch b := s.buckets[name]; {
	case b == nil:
		return "", validationError("S3 error: The specified bucket does not exist")
	case b.objects[key] == nil:
		return "", validationError("S3 error: The specified key does not exist.")
	case s.denied(r, "s3", "GetObject", path):
		return "", validationError("S3 error: Access Denied")
	case len(b.objects[key].Body) > 1_000_000:
		return "", validationError("Template may not exceed 1000000 bytes in size.")
	default:
		return b.objects[key].Body, nil
	}
}

// Objects lists a bucket's objects, by key.
func (s *Sandbox) Objects(bucket string) []Object {
	defer s.lock()()
	var objects []Object
	if b := s.buckets[bucket]; b != nil {
		for _, key := range sortedKeys(b.objects) {
			objects = append(objects, b.objects[key].Object)
		}
	}
	return objects
}

package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	gadget = `{"typeName": "AWS::Shop::Gadget"}`
	widget = `{"typeName": "AWS::Shop::Widget"}`
)

// zipOf takes names and contents in turn.
func zipOf(t *testing.T, method uint16, files ...string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: file[0], Method: method})
		if err == nil {
			_, err = io.WriteString(w, file[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

type mirror struct {
	url      string
	answer   atomic.Pointer[http.HandlerFunc]
	requests atomic.Int32
}

// newMirror also gives the test an empty cache.
func newMirror(t *testing.T, body []byte) *mirror {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	m := &mirror{}
	m.answer.Store(new(sends(body)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		(*m.answer.Load())(w, r)
	}))
	t.Cleanup(server.Close)
	m.url = server.URL + "/CloudformationSchema.zip"
	return m
}

func sends(body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
}

func (m *mirror) expect(t *testing.T, refresh bool, typeName string, requests int32) (notes string) {
	t.Helper()
	var out strings.Builder
	before := m.requests.Load()
	b, err := Fetch(t.Context(), m.url, refresh, &out)
	if err != nil {
		t.Fatal(err)
	}
	if made := m.requests.Load() - before; !slices.Equal(b.Types(), []string{typeName}) || made != requests {
		t.Errorf("got %v after %d requests, want %s after %d", b.Types(), made, typeName, requests)
	}
	return out.String()
}

func TestABundleIsDownloadedOnceAndAgainOnRefresh(t *testing.T) {
	m := newMirror(t, zipOf(t, zip.Deflate, "a.json", gadget))
	m.expect(t, false, "AWS::Shop::Gadget", 1)
	m.answer.Store(new(sends(zipOf(t, zip.Deflate, "a.json", widget))))
	m.expect(t, false, "AWS::Shop::Gadget", 0)
	m.expect(t, true, "AWS::Shop::Widget", 1)
	m.expect(t, false, "AWS::Shop::Widget", 0)
	m.url += "/of-another-region"
	m.expect(t, false, "AWS::Shop::Widget", 1)
}

func TestABadDownloadIsRefusedAndLeavesTheCache(t *testing.T) {
	good := zipOf(t, zip.Store, "a.json", gadget)
	m := newMirror(t, good)
	m.expect(t, false, "AWS::Shop::Gadget", 1)
	var many []string
	for i := range maxFiles + 1 {
		many = append(many, fmt.Sprint(i), "")
	}
	for want, answer := range map[string]http.HandlerFunc{
		"cut short or damaged":       sends(good[:len(good)/2]),
		"checksum error":             sends(bytes.Replace(good, []byte("Gadget"), []byte("Gidget"), 1)),
		"a web page":                 sends([]byte("<!DOCTYPE html><title>Sign in</title>")),
		"it is not a zip":            sends([]byte(gadget)),
		"it is empty":                sends(nil),
		"no JSON file with a type":   sends(zipOf(t, zip.Store, "a.json", "{}")),
		`"b.json" is not valid JSON`: sends(zipOf(t, zip.Store, "a.json", gadget, "b.json", "{")),
		"limit of 2 MiB":             sends(zipOf(t, zip.Deflate, "a.json", strings.Repeat(" ", 3<<20))),
		"limit of 20000 files":       sends(zipOf(t, zip.Store, many...)),
		"limit of 32 MiB":            sends(make([]byte, MaxZipBytes+1)),
		"answered 404":               http.NotFound,
		"cut short after 2 bytes": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "PK")
		},
	} {
		m.answer.Store(&answer)
		_, err := Fetch(t.Context(), m.url, true, io.Discard)
		for _, part := range []string{want, m.url, "cached copy is unchanged"} {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("got %v, want an error with %q", err, part)
			}
		}
		m.expect(t, false, "AWS::Shop::Gadget", 0)
	}
}

func TestTheFilesOfAZipHaveALimitInAll(t *testing.T) {
	b := &Bundle{schemas: map[string][]Schema{}, bytes: maxUnpackedBytes - len(gadget)}
	if err := b.addZip(zipOf(t, zip.Store, "a.json", gadget, "b.json", widget)); err == nil || !strings.Contains(err.Error(), "128 MiB in all") || len(b.schemas) != 1 {
		t.Errorf("got %v with the types %v", err, b.Types())
	}
}

func TestADamagedOrUnwritableCacheOnlyCostsADownload(t *testing.T) {
	m := newMirror(t, zipOf(t, zip.Store, "a.json", gadget))
	m.expect(t, false, "AWS::Shop::Gadget", 1)
	path, err := cachePath(m.url)
	if err := errors.Join(err, os.Truncate(path, 10)); err != nil {
		t.Fatal(err)
	}
	m.expect(t, false, "AWS::Shop::Gadget", 1)
	m.expect(t, false, "AWS::Shop::Gadget", 0)
	t.Setenv("HOME", path)
	t.Setenv("XDG_CACHE_HOME", path)
	if notes := m.expect(t, false, "AWS::Shop::Gadget", 1); !strings.Contains(notes, "could not be cached") {
		t.Errorf("got the notes %s", notes)
	}
}

func TestAMirrorsCredentialsAreNotPrinted(t *testing.T) {
	m := newMirror(t, nil)
	var notes strings.Builder
	_, err := Fetch(t.Context(), strings.Replace(m.url, "//", "//me:hunter2@", 1)+"?token=hunter2", false, &notes)
	if err == nil || strings.Contains(err.Error()+notes.String(), "hunter2") {
		t.Errorf("got %v and the notes %s", err, &notes)
	}
}

func TestAFolderIsReadAsPeopleKeepIt(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"gadget.JSON": "\ufeff" + gadget + "\r\n", "cli/answer.json": `{"TypeName": "My::Shop::Answer", "Schema": "{}"}`,
		"cli/quoted.json": `"{\"typeName\": \"My::Shop::Quoted\"}"`, "widget.json": widget, "widget-old.json": widget + " ",
		"._gadget.json": "\x00", ".git/a.json": "{", "README.md": "#", "list.json": "[]",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	b, err := FromFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"AWS::Shop::Gadget", "AWS::Shop::Widget", "My::Shop::Answer", "My::Shop::Quoted"}; !slices.Equal(b.Types(), want) {
		t.Errorf("got the types %v", b.Types())
	}
	if _, err := b.Schema("AWS::Shop::Widget"); err == nil || !strings.Contains(err.Error(), "widget-old.json") {
		t.Errorf("two schemas of one type: got %v", err)
	}
}

func TestChinaHasItsOwnDomain(t *testing.T) {
	for region, host := range map[string]string{"eu-west-1": "eu-west-1.amazonaws.com", "cn-north-1": "cn-north-1.amazonaws.com.cn"} {
		if got := RegionURL(region); got != "https://schema.cloudformation."+host+"/CloudformationSchema.zip" {
			t.Errorf("%s: got %s", region, got)
		}
	}
}

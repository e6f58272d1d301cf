package sandbox

import (
	"bytes"
	"encoding/xml"
	"time"
)

// xmlWriter builds the XML replies of the query protocol and S3.
type xmlWriter struct{ bytes.Buffer }

func (w *xmlWriter) write(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

func (w *xmlWriter) root(name, namespace string, content func()) {
	w.write("<", name, ` xmlns="`, namespace, `">`)
	content()
	w.write("</", name, ">")
}

func (w *xmlWriter) element(name string, content func()) {
	w.write("<", name, ">")
	content()
	w.write("</", name, ">")
}

// text writes an element even if it is empty.
func (w *xmlWriter) text(name, value string) {
	w.write("<", name, ">")
	_ = xml.EscapeText(w, []byte(value)) // a buffer takes every write
	w.write("</", name, ">")
}

// fields writes pairs of name and value, leaving out empty values.
func (w *xmlWriter) fields(pairs ...string) {
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			w.text(pairs[i], pairs[i+1])
		}
	}
}

func (w *xmlWriter) strings(name string, items []string) {
	w.element(name, func() {
		for _, item := range items {
			w.text("member", item)
		}
	})
}

func writeList[T any](w *xmlWriter, name string, items []T, content func(T)) {
	w.element(name, func() {
		for _, item := range items {
			w.element("member", func() { content(item) })
		}
	})
}

// timestamp is empty for the zero time, so that fields leaves it out.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

package template

import (
	"strings"
	"testing"
)

// BenchmarkRefuse measures how long the worst input within MaxBytes takes to be refused.
func BenchmarkRefuse(b *testing.B) {
	for name, text := range map[string]string{
		"aliases":    aliasBomb(),
		"depth":      "a: " + strings.Repeat("[", MaxBytes-3),
		"dense YAML": "a: [" + strings.Repeat("1,", MaxBytes/2-3) + "1]",
		"dense JSON": "[" + strings.Repeat("1,", MaxBytes/2-3) + "1]",
	} {
		data := []byte(text)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Read("t", data); err == nil {
					b.Fatal("accepted")
				}
			}
		})
	}
}

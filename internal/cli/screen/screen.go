package screen

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// Format is the value of --output. It is empty for text.
type Format string

// The formats for programs.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// String returns the flag's value.
func (f *Format) String() string { return string(*f) }

// Type names the flag's argument in the help.
func (*Format) Type() string { return "format" }

// Set parses the flag's argument.
func (f *Format) Set(value string) error {
	if value != "" && value != string(JSON) && value != string(YAML) {
		return fmt.Errorf("the formats are %s and %s", JSON, YAML)
	}
	*f = Format(value)
	return nil
}

// eraseDown clears the cursor's row and then those below. In one step from the top row, tmux and others would
// take it for clearing the screen, and copy every frame into the scrollback.
const eraseDown = "\x1b[K\x1b[B\x1b[J\x1b[A"

// Screen is a command's standard output.
type Screen struct {
	out    io.Writer
	format Format
	color  bool
	// size is nil unless out is a terminal that can move its cursor.
	size func() (width, height int)
	// frame is what the next Redraw erases.
	frame     []Line
	documents int
}

// New returns a screen that uses colour and redraws only on a terminal.
func New(out io.Writer, format Format) *Screen {
	s := &Screen{out: out, format: format}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.color = os.Getenv("NO_COLOR") == ""
		s.size = func() (int, int) {
			if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 1 {
				return width, height
			}
			return 80, 24
		}
	}
	return s
}

// Structured reports whether the output is for a program.
func (s *Screen) Structured() bool { return s.format != "" }

// Live reports whether Redraw may be used.
func (s *Screen) Live() bool { return s.size != nil && !s.Structured() }

// Show prints the value if the output is for a program, and otherwise the lines.
func (s *Screen) Show(value any, lines []Line) error {
	if !s.Structured() {
		return s.Print(lines)
	}
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the output: %w", err)
	}
	// encoding/json lets DEL, the C1 controls and the bidirectional marks through.
	var b strings.Builder
	for _, r := range string(data) + "\n" {
		if r != '\n' && unsafe(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	if data = []byte(b.String()); s.format == YAML {
		if data, err = yaml.JSONToYAML(data); err != nil {
			return fmt.Errorf("encode the output: %w", err)
		}
		if s.documents++; s.documents > 1 {
			data = append([]byte("---\n"), data...)
		}
	}
	_, err = s.out.Write(data)
	return err
}

// Print writes lines for good, in place of the last frame if there is one.
func (s *Screen) Print(lines []Line) error {
	var b strings.Builder
	if len(s.frame) > 0 {
		// The rows are counted now, as a terminal reflows its text when it is resized.
		fmt.Fprintf(&b, "\r\x1b[%dA%s", s.rows(s.frame...), eraseDown)
		s.frame = nil
	}
	for _, line := range lines {
		b.WriteString(line.render(s.color) + "\n")
	}
	_, err := io.WriteString(s.out, b.String())
	return err
}

// Wraps reports whether a terminal would break any of the lines.
func (s *Screen) Wraps(lines ...Line) bool { return s.size != nil && s.rows(lines...) > len(lines) }

// Fits reports whether a frame leaves a row for the cursor, which cannot go back to rows that scrolled away.
func (s *Screen) Fits(frame []Line) bool {
	_, height := s.size()
	return s.rows(frame...) < height
}

// Redraw replaces the last frame, cutting off what does not fit.
func (s *Screen) Redraw(frame []Line) error {
	for n := len(frame) - 1; n >= 0 && !s.Fits(frame); n-- {
		frame = append(frame[:n:n], Text(Dim, "..."))
	}
	err := s.Print(frame)
	s.frame = frame
	return err
}

func (s *Screen) rows(lines ...Line) int {
	width, _ := s.size()
	n := 0
	for _, line := range lines {
		n += max(1, (columns(line.String())+width-1)/width)
	}
	return n
}

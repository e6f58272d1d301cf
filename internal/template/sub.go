package template

import "strings"

// Piece is a part of the text of an Fn::Sub: either literal text, or a ${Name} or ${Name.Attribute}.
type Piece struct {
	Text      string // as written
	Name      string // empty for literal text
	Attribute string
}

// SplitSub cuts the text of an Fn::Sub into pieces whose Texts add up to it. ${!x} is literal.
func SplitSub(text string) []Piece {
	var pieces []Piece
	literal := 0
	for at := 0; ; {
		open := strings.Index(text[at:], "${")
		if open < 0 {
			break
		}
		open += at
		at = open + 2
		if strings.HasPrefix(text[at:], "!") {
			continue
		}
		length := strings.IndexByte(text[at:], '}')
		if length < 0 {
			break
		}
		name, attribute, _ := strings.Cut(strings.TrimSpace(text[at:at+length]), ".")
		at += length + 1
		if name == "" {
			continue
		}
		if open > literal {
			pieces = append(pieces, Piece{Text: text[literal:open]})
		}
		pieces = append(pieces, Piece{Text: text[open:at], Name: name, Attribute: attribute})
		literal = at
	}
	if literal < len(text) {
		pieces = append(pieces, Piece{Text: text[literal:]})
	}
	return pieces
}

// SubArguments returns the text and the variables of an Fn::Sub's argument, in either of its forms.
func SubArguments(argument *Node) (text, variables *Node) {
	items := argument.Elements()
	switch len(items) {
	case 0:
		return argument, nil
	case 1:
		return items[0], nil
	}
	return items[0], items[1]
}

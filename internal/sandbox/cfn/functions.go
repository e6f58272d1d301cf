package cfn

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// evaluator runs intrinsic functions. It keeps the first error and carries on with empty values,
// which spares every function its own checks. AWS::NoValue evaluates to nil.
type evaluator struct {
	*Instance
	world   World
	pending []string // conditions being evaluated
	err     error
}

func (e *evaluator) keep(err error) { e.err = cmp.Or(e.err, err) }

func (e *evaluator) fail(format string, args ...any) any {
	e.keep(templateError(format, args...))
	return ""
}

func (e *evaluator) eval(v any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, 0, len(v))
		for _, item := range v {
			if item = e.eval(item); item != nil {
				out = append(out, item)
			}
		}
		return out
	case map[string]any:
		if name, arg, ok := intrinsic(v); ok {
			return e.call(name, arg)
		}
		out := make(map[string]any, len(v))
		for key, item := range v {
			if item = e.eval(item); item != nil {
				out[key] = item
			}
		}
		return out
	}
	return v
}

func (e *evaluator) text(fn string, v any) string {
	s, ok := e.eval(v).(string)
	if !ok {
		e.fail("%s was given something other than a string", fn)
	}
	return s
}

// list evaluates v to a list, or reports that it is not known yet.
func (e *evaluator) list(fn string, v any) (items []any, known bool) {
	v = e.eval(v)
	items, known = v.([]any)
	if !known && v != Unknown {
		e.fail("%s was given something other than a list", fn)
	}
	return items, known
}

var arity = map[string]int{"Fn::If": 3, "Fn::Join": 2, "Fn::Split": 2, "Fn::Select": 2, "Fn::FindInMap": 3, "Fn::Cidr": 3}

func (e *evaluator) call(fn string, arg any) any {
	args, _ := arg.([]any)
	hasDefault := fn == "Fn::FindInMap" && len(args) == 4 && e.extended
	if n, fixed := arity[fn]; fixed && len(args) != n && !hasDefault {
		return e.fail("%s requires a list argument with %d elements", fn, n)
	}
	switch fn {
	case "Ref":
		return e.reference(e.text(fn, arg), "")
	case "Fn::GetAtt":
		id, name, _ := strings.Cut(strings.Join(Strings(e.eval(arg)), "."), ".")
		if name == "" {
			return e.fail("every Fn::GetAtt object requires two non-empty parameters, the resource name and the resource attribute")
		}
		return e.reference(id, name)
	case "Fn::If":
		if e.condition(Text(args[0])) {
			return e.eval(args[1])
		}
		return e.eval(args[2])
	case "Fn::Sub":
		return e.substitute(arg)
	case "Fn::Join":
		items, known := e.list(fn, args[1])
		if !known {
			return Unknown
		}
		parts := make([]string, len(items))
		for i, item := range items {
			parts[i] = e.text(fn, item)
		}
		return strings.Join(parts, e.text(fn, args[0]))
	case "Fn::Split":
		return whenKnown(e.text(fn, args[1]), func(s string) any { return anyList(strings.Split(s, e.text(fn, args[0]))) })
	case "Fn::Select":
		items, known := e.list(fn, args[1])
		index, err := strconv.Atoi(e.text(fn, args[0]))
		if !known {
			return Unknown
		}
		if err != nil || index < 0 || index >= len(items) {
			return e.fail("Fn::Select cannot select nonexistent value at index %d", index)
		}
		return items[index]
	case "Fn::FindInMap":
		return e.findInMap(args)
	case "Fn::Base64":
		return whenKnown(e.text(fn, arg), func(s string) any { return base64.StdEncoding.EncodeToString([]byte(s)) })
	case "Fn::GetAZs":
		region := cmp.Or(Text(e.eval(arg)), Text(e.values["AWS::Region"]))
		return []any{region + "a", region + "b", region + "c"}
	case "Fn::Cidr":
		return whenKnown(e.text(fn, args[0]), func(s string) any { return e.cidr(s, e.text(fn, args[1]), e.text(fn, args[2])) })
	case "Fn::ImportValue":
		if e.world == nil {
			return e.fail("Cannot use Fn::ImportValue in Conditions.")
		}
		value, err := e.world.Import(e.text(fn, arg))
		e.keep(err)
		return value
	}
	return e.extension(fn, arg)
}

func (e *evaluator) extension(fn string, arg any) any {
	switch {
	case fn == "Fn::Length" && e.extended:
		items, _ := e.list(fn, arg)
		return strconv.Itoa(len(items))
	case fn == "Fn::ToJsonString" && e.extended:
		return JSON(e.eval(arg))
	case fn == "Fn::GetStackOutput" && e.world != nil:
		given := object(e.eval(arg))
		value, err := e.world.StackOutput(StackOutput{Text(given["StackName"]), Text(given["OutputName"]), Text(given["Region"]), Text(given["RoleArn"])})
		e.keep(err)
		return value
	case fn == "Fn::Transform":
		return e.fail("the sandbox does not implement Fn::Transform")
	}
	return e.fail("Encountered unsupported function: %s", fn)
}

func whenKnown(s string, f func(string) any) any {
	if strings.Contains(s, Unknown) {
		return Unknown
	}
	return f(s)
}

func (e *evaluator) reference(id, attribute string) any {
	if v, ok := e.values[id]; ok && attribute == "" {
		return v
	}
	if e.world == nil || e.Resources[id] == nil {
		return e.fail("%s cannot be referred to here", id)
	}
	v, err := e.world.Attribute(id, attribute)
	e.keep(err)
	return v
}

func (e *evaluator) substitute(arg any) any {
	var locals map[string]any
	if args, ok := arg.([]any); ok && len(args) == 2 {
		arg, locals = args[0], object(args[1])
	}
	text, ok := arg.(string)
	if !ok {
		return e.fail("Fn::Sub requires a string, or a list of a string and a map")
	}
	return subVariable.ReplaceAllStringFunc(text, func(match string) string {
		if match[2] == '!' {
			return "${" + match[3:]
		}
		name := strings.TrimSpace(match[2 : len(match)-1])
		if local, ok := locals[name]; ok {
			return e.text("Fn::Sub", local)
		}
		id, attribute, _ := strings.Cut(name, ".")
		value, ok := e.reference(id, attribute).(string)
		if !ok && id != "AWS::NoValue" {
			e.fail("variable %s in Fn::Sub expression does not resolve to a string", name)
		}
		return value
	})
}

func (e *evaluator) findInMap(args []any) any {
	const fn = "Fn::FindInMap"
	name, first, second := e.text(fn, args[0]), e.text(fn, args[1]), e.text(fn, args[2])
	if v := object(object(e.mappings[name])[first])[second]; v != nil {
		return e.eval(v)
	}
	if len(args) == 4 {
		return e.eval(object(args[3])["DefaultValue"])
	}
	return e.fail("Unable to get mapping for %s::%s::%s", name, first, second)
}

func (e *evaluator) cidr(block, countText, bitsText string) any {
	prefix, err := netip.ParsePrefix(block)
	count, _ := strconv.Atoi(countText)
	bits, _ := strconv.Atoi(bitsText)
	size := prefix.Addr().BitLen()
	// Only the top 64 bits are stepped, which covers IPv4 and every IPv6 subnet that a VPC allows.
	shift := bits + 64 - size
	if err != nil || count < 1 || count > 256 || bits < 1 || shift < 0 || size-bits < prefix.Bits() ||
		count > 1<<min(size-bits-prefix.Bits(), 9) {
		return e.fail("Fn::Cidr cannot make %s blocks of %s bits from %s", countText, bitsText, block)
	}
	var raw [16]byte
	copy(raw[:], prefix.Masked().Addr().AsSlice())
	blocks := make([]any, count)
	for i := range blocks {
		addr, _ := netip.AddrFromSlice(raw[:size/8])
		blocks[i] = netip.PrefixFrom(addr, size-bits).String()
		binary.BigEndian.PutUint64(raw[:], binary.BigEndian.Uint64(raw[:])+1<<shift)
	}
	return blocks
}

func (e *evaluator) condition(name string) bool {
	if value, ok := e.truth[name]; ok {
		return value
	}
	if e.conditions[name] == nil || slices.Contains(e.pending, name) {
		e.keep(formatError("Unresolved or circular condition dependency %s", name))
		return false
	}
	e.pending = append(e.pending, name)
	e.truth[name] = e.test(e.conditions[name])
	e.pending = e.pending[:len(e.pending)-1]
	return e.truth[name]
}

func (e *evaluator) test(v any) bool {
	if v == "true" || v == "false" {
		return v == "true"
	}
	for fn, arg := range object(v) {
		args, _ := arg.([]any)
		switch {
		case fn == "Condition":
			return e.condition(Text(arg))
		case fn == "Fn::Equals" && len(args) == 2:
			return Text(e.eval(args[0])) == Text(e.eval(args[1]))
		case fn == "Fn::Not" && len(args) == 1:
			return !e.test(args[0])
		case fn == "Fn::Or" && len(args) >= 2 && len(args) <= 10:
			return slices.ContainsFunc(args, e.test)
		case fn == "Fn::And" && len(args) >= 2 && len(args) <= 10:
			return !slices.ContainsFunc(args, func(v any) bool { return !e.test(v) })
		}
	}
	e.keep(formatError("Conditions can only be boolean operations on parameters and other conditions"))
	return false
}

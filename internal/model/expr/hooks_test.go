package expr

import (
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/limit"
)

type noVariables struct{ budget limit.Budget }

func (*noVariables) ResolveName(string) (any, bool) { return nil, false }

func (a *noVariables) Budget() *limit.Budget { return &a.budget }

func TestHooksChangeNoResult(t *testing.T) {
	env, err := NewOutputsEnv(&limit.Budget{})
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		"1", "'a' + 'b'", "[1, 2] + [3]", "{'a': [1]}.a[0]", "{'a': {'b': 1}}['' + 'a'].b", "has({'a': 1}.b)", "{'a': 1}[?'b' + ''].orValue(2)",
		"[?optional.none(), ?optional.of(1)]", "{?'a': optional.none(), 'b': 1}", "optional.none().or(optional.of(1)).value()",
		"optional.of(1).optMap(x, x + 1).value()", "(1 < 2 ? {'a': 1} : {'a': 2}).a", "1 / 0 == 1 || true", "1 / 0", "{'a': 1}.b", "[1][1]",
		"'a' in ['a']", "'a' in {'a': 1}", "[1] in [[1]] + [[2]]", "size('é') + [1].size() + size({})", "'a,b'.split(',', 1)", "'aa'.replace('a', 'b', 1)",
		"['a', 'b'].join('-')", "'%.2f %s'.format([1.0, [1]])", "'ab'.matches('^a')", "matches('ab', dyn('('))", "'ab'.indexOf('b')",
		"matches('ab', 'c')", "'ab'.matches('(')", "dyn(1).matches('a')", "string(1 / 0).matches('a')", "['a', 'b'].map(x, x.matches('a') ? 1 : 2)",
		"[2, 1, 2].distinct().sort().reverse()", "['bb', 'a'].sortBy(x, size(x))", "[[1], [2]].flatten()", "lists.range(3).slice(1, 2)", "lists.range(-1)",
		"sets.contains([1, 2], [1])", "math.greatest(1, 2)", "base64.encode(b'a')", "json({'a': [1.5]})", "timestamp(0).getHours('+01:00')",
		"[1, 2].map(x, x > 1, [x].map(y, y + x))", "[1, 2].filter(x, x > 1)", "[1, 2].exists_one(x, x > 1)", "[0, 1].exists(x, 1 / x == 1)",
		"[1, 2].transformMap(i, x, x * i)", "['a'].transformMapEntry(i, x, {x: i})", "{'a': 1}.transformList(k, v, k + string(v))",
		"cel.bind(a, [1], cel.bind(b, a + a, b + a))", "cel.bind(unused, 1 / 0, 2)", "type(1) == int",
	} {
		tree, issues := env.checker.Compile(source)
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		plain, err := env.checker.Program(tree)
		if err != nil {
			t.Fatal(err)
		}
		want, _, wantErr := plain.Eval(cel.NoVars())
		x, err := env.Compile(source, model.Any)
		if err != nil {
			t.Fatal(err)
		}
		got, err := x.eval(&noVariables{})
		if wantErr != nil && (err == nil || !strings.HasSuffix(err.Error(), wantErr.Error())) || wantErr == nil && (err != nil || got.Equal(want) != types.True) {
			t.Errorf("%s: got %v, %v; want %v, %v", source, got, err, want, wantErr)
		}
	}
}

// A rule that did not compile here would reach Kubernetes' validator untried.
func TestEveryLibraryOfKubernetesRulesCanBeTried(t *testing.T) {
	for _, source := range []string{
		"self == oldSelf", "url('https://a/b').getHost() == self", "self.find('a') == 'a'", "[1, 2].isSorted() && [1, 2].sum() == 3",
		"quantity('1Ki').isGreaterThan(quantity('1k'))", "cidr('10.0.0.0/8').containsIP(ip('10.0.0.1'))", "type(ip('::1')) == net.IP",
		"!format.dns1123Label().validate(self).hasValue()", "semver('1.2.3').major() == 1", "{'a': 1}.all(k, v, k == self && v == 1)",
		"{'a': 1}.?b.orValue(1) < 1.5", "sets.contains([1], [1])", "lists.range(2).sortBy(x, -x) == [1, 0]", "'%s'.format([self]) == 'a'",
	} {
		budget := &limit.Budget{}
		rule, err := CompileRule(source, budget)
		if err != nil {
			t.Fatal(err)
		}
		if holds, err := rule.Try(types.String("a"), budget); !holds || err != nil {
			t.Errorf("%s: %v, %v", source, holds, err)
		}
	}
}

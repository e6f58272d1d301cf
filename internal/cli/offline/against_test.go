package offline

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func validateAgainst(t *testing.T, older, newer string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "older.yaml")
	if err := os.WriteFile(path, []byte(older), 0o600); err != nil {
		t.Fatal(err)
	}
	return try(func(o Options) error { o.Against = []string{path}; return Validate(o) }, newer)
}

func TestAgainstJudgesObjectsAsEdits(t *testing.T) {
	model := strings.Replace(vaultModel, "vpc: {", "vpc: {immutable: true, ", 1) + "---\n"
	vault := func(name, spec string) string { return model + manifest("Vault", name, "spec: {size: 10, "+spec+"}") }
	older := vault("a", "limit: 20, vpc: vpc-1")
	for newer, want := range map[string]string{
		vault("a", "limit: 30, vpc: vpc-1"):                   "Valid",
		vault("b", "limit: 20, vpc: vpc-2"):                   "Valid",
		vault("a, namespace: other", "limit: 20, vpc: vpc-2"): "Valid",
		vault("a, namespace: shop", "limit: 20, vpc: vpc-2"):  "immutable",
		vault("a", "limit: 20"):                               "immutable",
		vault("a", "limit: 2, vpc: vpc-1"):                    "size is above limit",
	} {
		if out, err := validateAgainst(t, older, newer); strings.Count(out, want) != 1 || (err == nil) != (want == "Valid") {
			t.Errorf("%s: got %v, and want %q once in:\n%s", strings.TrimPrefix(newer, model), err, want, out)
		}
	}
}

func TestAgainstHonoursTheTokenThatItPrints(t *testing.T) {
	newer := strings.NewReplacer("    vpc: {type: string, pattern: '^vpc-'}\n", "", "!Ref Vpc, ", "").Replace(vaultModel)
	out, err := validateAgainst(t, vaultModel, newer)
	token := regexp.MustCompile(`spec.vpc was removed.*allow-incompatible=(\w+)`).FindStringSubmatch(out)
	if err == nil || token == nil {
		t.Fatalf("got %v:\n%s", err, out)
	}
	newer = strings.Replace(newer, "{name: vaults}", "{name: vaults, annotations: {service-operator.aws/allow-incompatible: "+token[1]+"}}", 1)
	setting, without := "---\n"+manifest("Vault", "a", "spec: {size: 10, limit: 20, vpc: vpc-1}"), "---\n"+manifest("Vault", "a", "spec: {size: 10, limit: 20}")
	for _, c := range []struct{ older, newer, want string }{
		{vaultModel, newer, "Valid"},
		{vaultModel + setting, newer + without, "Valid"},
		{vaultModel + setting, newer, "spec.vpc is set in shop/a"},
		{vaultModel, strings.Replace(newer, "default: 5", "default: 6", 1), "for another edit"},
		{"{apiVersion: v1, kind: Secret}", newer, "nothing is compared"},
		{"a: [", newer, "older.yaml"},
	} {
		if out, _ := validateAgainst(t, c.older, c.newer); !strings.Contains(out, c.want) {
			t.Errorf("want %q in:\n%s", c.want, out)
		}
	}
}

func TestAgainstJudgesTheOlderObjectsUnderTheOlderModel(t *testing.T) {
	withZone := func(keywords string) string {
		return strings.Replace(vaultModel, "    vpc: {", "    zone: {type: string, unused: true, "+keywords+"}\n    vpc: {", 1)
	}
	vault := func(zone string) string {
		return "---\n" + manifest("Vault", "a", "spec: {size: 10, limit: 20, "+zone+"}")
	}
	for _, c := range []struct{ older, newer, want, not string }{
		{withZone("immutable: true, default: a") + vault(""), withZone("immutable: true, default: b") + vault("zone: a"), "default of spec.zone", "immutable"},
		{withZone("immutable: true, default: a") + vault(""), withZone("immutable: true, default: b") + vault("zone: b"), "immutable", "Valid"},
		{vaultModel + vault(""), withZone("required: true") + vault("zone: a"), "shop/a", "Valid"},
	} {
		out, _ := validateAgainst(t, c.older, c.newer)
		if token := regexp.MustCompile(`allow-incompatible=(\w+)`).FindStringSubmatch(out); token != nil && c.want == "shop/a" {
			annotated := "{name: vaults, annotations: {service-operator.aws/allow-incompatible: " + token[1] + "}}"
			out, _ = validateAgainst(t, c.older, strings.Replace(c.newer, "{name: vaults}", annotated, 1))
		}
		if !strings.Contains(out, c.want) || strings.Contains(out, c.not) {
			t.Errorf("want %q and not %q in:\n%s", c.want, c.not, out)
		}
	}
}

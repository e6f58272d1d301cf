package render_test

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestAProtectionThatIsOnByDefaultCountsWhenItsObjectIsLeftOut(t *testing.T) {
	m := modeltest.MustLoad(t, modeltest.Small("guard: {fields: {keep: {type: boolean, default: true, protectsDeletion: true}}}", "P: !Ref GuardKeep"))
	for spec, want := range map[string]bool{`{}`: true, `{"guard": {"keep": true}}`: true, `{"guard": {"keep": false}}`: false} {
		obj, err := object.Decode([]byte(`{"metadata": {"name": "a"}, "spec": ` + spec + `}`))
		if err != nil {
			t.Fatal(err)
		}
		got, err := render.ProtectingFields(t.Context(), obj, m, &render.Placeholders{})
		if err != nil || len(got) != 1 || got[0].On != want {
			t.Errorf("%s gives %+v, %v; want On to be %t", spec, got, err, want)
		}
	}
}

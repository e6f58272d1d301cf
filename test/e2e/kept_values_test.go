package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const billingTemplate = `
Parameters:
  Token: {Type: String, NoEcho: true, Default: ""}
  Days: {Type: Number, Default: 1}
Resources:
  Key: {Type: "AWS::SecretsManager::Secret", Properties: {SecretString: !Ref Token}}
  Log: {Type: "AWS::Logs::LogGroup", Properties: {RetentionInDays: !Ref Days}}`

// createBilling makes a stack as a team would have it: with values other than the defaults, and a tag.
func createBilling(t *testing.T, w *world.World, name, template string) sandbox.Stack {
	t.Helper()
	_, err := console(w).CreateStack(t.Context(), &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: &template, Tags: []cfntypes.Tag{{Key: new("team"), Value: new("finance")}},
		Parameters: []cfntypes.Parameter{{ParameterKey: new("Token"), ParameterValue: new(marker)}, {ParameterKey: new("Days"), ParameterValue: new("365")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return waitForStack(w, name, "CREATE_COMPLETE")
}

func adoptStack(w *world.World, name, fields string) *world.Object {
	return w.Create("Stack", name, fmt.Sprintf("{%s, stack: {adopt: true, name: %s}}", fields, name))
}

func inline(template string) string { return fmt.Sprintf("template: %q", template) }

func wantBilling(t *testing.T, object *world.Object, token, days, team string) {
	t.Helper()
	object.WaitReady()
	if s := object.Stack(); s.Parameters["Token"] != token || s.Parameters["Days"] != days || s.Tags["team"] != team {
		t.Errorf("%s runs %v with the tags %v, want %q, %q and %q", object, s.Parameters, s.Tags, token, days, team)
	}
}

func wantKept(t *testing.T, object *world.Object, parameters, tags map[string]string) {
	t.Helper()
	if kept := object.Status().Kept; kept == nil || !maps.Equal(kept.Parameters, parameters) || !maps.Equal(kept.Tags, tags) {
		t.Errorf("%s keeps %+v, want %v and %v", object, kept, parameters, tags)
	}
}

func TestAnAdoptedStackKeepsEachValueUntilTheSpecGivesIt(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"), world.TimerScale(1))
	legacy := createBilling(t, w, "billing", billingTemplate)
	billing := adoptStack(w, "billing", inline(billingTemplate))
	history := billing.Record()
	wantBilling(t, billing, marker, "365", "finance")
	wantKept(t, billing, map[string]string{"Token": "****", "Days": "365"}, map[string]string{"team": "finance"})

	// An outside change to a kept value stands, also through an edit of something else.
	w.Operator.Stop()
	updateOutside(t, w, billing.Stack(), "Days", "400")
	waitForStack(w, legacy.ID, "UPDATE_COMPLETE")
	billing.Patch(`spec: {stack: {tags: {stage: prod}}}`)
	w.Operator.Restart()
	wantBilling(t, billing, marker, "400", "finance")

	// A value that never ran has replaced nothing. The failure repeats a secret that the operator has not seen.
	fault := w.AWS.Fail(sandbox.Failure{Property: "RetentionInDays", Contains: "13", Reason: "no " + marker})
	billing.Patch(`spec: {parameters: {Days: "13"}}`)
	wantPhrases(t, "the condition", billing.WaitReason(v1alpha1.ReasonUpdateFailed).Message, "withheld")
	w.AWS.Clear(fault)
	billing.Patch(`spec: {parameters: null}`)
	wantBilling(t, billing, marker, "400", "finance")

	billing.Patch(`spec: {parameters: {Days: "30"}, stack: {tags: {team: sales}}}`)
	wantBilling(t, billing, marker, "30", "sales")
	wantKept(t, billing, map[string]string{"Token": "****"}, nil)
	billing.Patch(`spec: {parameters: null, stack: {tags: null}}`)
	wantBilling(t, billing, marker, "1", "")
	wantNoLeak(t, w, history)
	wantNothingDestroyed(t, w)
}

func TestKeptValuesHoldForEachSourceOfATemplate(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"))
	required := strings.Replace(billingTemplate, `, Default: ""`, "", 1)
	applyTemplate(w, "billing", required)
	var objects []*world.Object
	for name, fields := range map[string]string{
		"inline": inline(required), "url": "templateURL: " + uploadTemplate(t, w, "billing.yaml", required), "named": namingTemplate(w, "billing"),
	} {
		createBilling(t, w, name, required)
		objects = append(objects, adoptStack(w, name, fields))
	}
	createBilling(t, w, "override", required)
	objects = append(objects, w.Create("SQSQueue", "override", "{"+namingTemplate(w, "billing")+", stack: {adopt: true, name: override}}"))
	for _, object := range objects {
		wantBilling(t, object, marker, "365", "finance")
	}

	// A parameter that the template drops is no longer sent.
	byURL := w.Object("Stack", "url")
	withoutDays := strings.NewReplacer("  Days: {Type: Number, Default: 1}\n", "", "!Ref Days", "7").Replace(required)
	byURL.Patch("spec: {templateURL: " + uploadTemplate(t, w, "v2.yaml", withoutDays) + "}")
	wantBilling(t, byURL, marker, "", "finance")
	wantKept(t, byURL, map[string]string{"Token": "****"}, map[string]string{"team": "finance"})

	wantPhrases(t, "the condition", adoptStack(w, "absent", inline(required)).WaitReason(v1alpha1.ReasonInvalidInput).Message, "no default for Token")
}

func TestNoTemplateUnmasksAKeptSecret(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"))
	unmasked := strings.Replace(billingTemplate, "NoEcho: true, ", "", 1)
	applyTemplate(w, "output", billingTemplate+"\nOutputs: {Token: {Value: !Ref Token}}")
	for _, name := range []string{"inline", "url", "output"} {
		createBilling(t, w, name, billingTemplate)
	}
	for object, phrase := range map[*world.Object]string{
		adoptStack(w, "inline", inline(unmasked)):                                                               "would show",
		adoptStack(w, "url", "templateURL: "+uploadTemplate(t, w, "billing.yaml", unmasked)):                    "would show",
		w.Create("SQSQueue", "output", "{"+namingTemplate(w, "output")+", stack: {adopt: true, name: output}}"): "used in Outputs",
	} {
		object.WaitStatus("a refusal", func(status v1alpha1.ObjectStatus) bool {
			return strings.Contains(world.ConditionOf(status, v1alpha1.ConditionStalled).Message, phrase)
		})
	}
	wantOperations(t, w)
}

func TestAValueThatTheAdoptionMasksIsNotShownMeanwhile(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"))
	createBilling(t, w, "billing", strings.Replace(billingTemplate, "NoEcho: true, ", "", 1))
	billing := adoptStack(w, "billing", inline(billingTemplate))
	history := billing.Record()
	wantBilling(t, billing, marker, "365", "finance")
	wantNoLeak(t, w, history)
}

func TestAStackThatMayNotBeAdoptedShowsNoneOfItsValues(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	createBilling(t, w, "billing", billingTemplate)
	billing := adoptStack(w, "billing", inline(billingTemplate))
	billing.WaitReason(v1alpha1.ReasonAdoptionNotAllowed)
	if kept := billing.Status().Kept; kept != nil {
		t.Errorf("status shows %+v", kept)
	}
}

func TestAGuardrailSeesKeptValues(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster(), world.Args("--allow-adoption"))
	enforce(w, `rules: [{rule: "int(spec.parameters.Days) <= 365", message: a year at most}], resourceTypes: {deny: ["AWS::SNS::*"]}`)
	createBilling(t, w, "year", billingTemplate)
	wantBilling(t, adoptStack(w, "year", inline(billingTemplate)), marker, "365", "finance")

	updateOutside(t, w, createBilling(t, w, "longer", billingTemplate), "Days", "400")
	waitForStack(w, "longer", "UPDATE_COMPLETE")
	longer := adoptStack(w, "longer", inline(billingTemplate))
	waitForViolation(t, longer, w.Namespace, "a year at most")

	createBilling(t, w, "conditional", billingTemplate)
	conditional := billingTemplate + "\n  Topic: {Type: \"AWS::SNS::Topic\", Condition: Long}\nConditions: {Long: !Equals [!Ref Days, 365]}"
	waitForViolation(t, adoptStack(w, "conditional", inline(conditional)), w.Namespace, "AWS::SNS::Topic")
}

func TestARestoredObjectKeepsWhatItsManifestLacks(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"))
	required := strings.Replace(billingTemplate, `, Default: ""`, "", 1)
	createBilling(t, w, "billing", required)
	billing := adoptStack(w, "billing", inline(required))
	plain := templateStack(w, "plain", `{Parameters: {Days: {Type: Number, Default: 1}}, Resources: {Log: {Type: "AWS::Logs::LogGroup", Properties: {RetentionInDays: {Ref: Days}}}}}`)
	database := w.Create("RDSInstance", "ledger", "{"+leastDatabase+"}")
	waitAllReady([]*world.Object{billing, plain, database})

	w.Operator.Stop()
	plainTemplate := plain.Stack().Template
	dropFromCluster(billing, plain, database)
	w.Create("Stack", "billing", "{"+inline(required)+", stack: {name: billing}}")
	templateStack(w, "plain", plainTemplate)
	w.Create("RDSInstance", "ledger", "{"+leastDatabase+"}")
	w.Operator.Restart()
	wantBilling(t, billing, marker, "365", "finance")
	for _, object := range []*world.Object{plain, database} {
		if kept := object.WaitReady().Kept; kept != nil {
			t.Errorf("%s had nothing but defaults, and keeps %+v", object, kept)
		}
	}
}

func TestALostStackIsMadeAgainWithTheKeptValuesThatCanBeRead(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"))
	legacy := createBilling(t, w, "billing", billingTemplate)
	billing := adoptStack(w, "billing", inline(billingTemplate))
	billing.WaitReady()
	deleteOutside(t, w, legacy.ID)
	followAdvice(t, w, billing.WaitReason(v1alpha1.ReasonStackLost).Message)
	wantBilling(t, billing, "", "365", "finance")
}

func resetNames(plan *v1alpha1.Plan) (names []string) {
	for _, reset := range plan.Resets {
		names = append(names, reset.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func TestAnAdoptionWaitsIfADefaultWouldChangeALiveValue(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--allow-adoption"))
	createOutside(t, w, "by-parameter", `
Parameters: {DelaySeconds: {Type: Number, Default: 60}}
Resources: {SQSQueue: {Type: "AWS::SQS::Queue", Properties: {DelaySeconds: !Ref DelaySeconds}}}`, nil)
	queue := w.Create("SQSQueue", "by-parameter", `{stack: {adopt: true, name: by-parameter, approval: Never}}`)
	plan, message := waitForPlan(queue)
	wantPhrases(t, "the condition", message, `changes spec.delaySeconds from "60" to "5"`)
	wantPhrases(t, "aws-operator plan", w.CLI("plan", queue.String(), "-n", w.Namespace).Stdout, `changes spec.delaySeconds from "60" to "5"`)
	w.Operator.Restart()
	if again, _ := waitForPlan(queue); again.ID != plan.ID || len(again.Resets) != 1 {
		t.Errorf("after a restart the plan is %+v, was %+v", again, plan)
	}
	setDelay(queue, 60)
	queue.WaitReady()
	wantDelay(t, queue, 60)

	createOutside(t, w, "by-property", `
Resources: {SQSQueue: {Type: "AWS::SQS::Queue", Properties: {DelaySeconds: 1, MessageRetentionPeriod: 1209600, RedriveAllowPolicy: {redrivePermission: denyAll}}}}`, nil)
	queue = w.Create("SQSQueue", "by-property", `{delaySeconds: 2, stack: {adopt: true, name: by-property}}`)
	plan, message = waitForPlan(queue)
	if got, want := resetNames(plan), []string{"SQSQueue.MessageRetentionPeriod (spec.messageRetentionPeriod)", "SQSQueue.RedriveAllowPolicy"}; !slices.Equal(got, want) {
		t.Errorf("the plan names %q, want %q", got, want)
	}
	wantPhrases(t, "the condition", message, `from "1209600" to "345600"`)
	followAdvice(t, w, message)
	queue.WaitReady()
	wantDelay(t, queue, 2)
}

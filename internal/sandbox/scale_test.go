package sandbox_test

import (
	"net/http"
	"runtime"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

// The cost of a three-resource stack, SDK included. Run with -benchtime 10000x for a full fleet.
func BenchmarkCreateAndDescribe(b *testing.B) {
	s := sandbox.New(sandbox.Options{ManualClock: true, Limits: sandbox.Limits{Stacks: 1 << 30}})
	client := cloudformation.NewFromConfig(clientConfig("http://127.0.0.1", &http.Client{Transport: s}))
	before, n := liveHeap(), 0
	for b.Loop() {
		n++
		id := must(client.CreateStack(b.Context(), &cloudformation.CreateStackInput{StackName: new("s" + strconv.Itoa(n)), TemplateBody: new(shop)})).StackId
		s.Settle()
		must(client.DescribeStacks(b.Context(), &cloudformation.DescribeStacksInput{StackName: id}))
	}
	b.ReportMetric((liveHeap()-before)/float64(n), "B/stack")
	runtime.KeepAlive(s)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

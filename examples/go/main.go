// This program creates an SQSQueue with the typed client, waits until it is ready and prints its URL.
// It uses the cluster and namespace of the current kubeconfig context:
//
//	go run ./examples/go
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/pkg/client/clientset/versioned"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()

	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return err
	}
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return err
	}
	clients, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}
	client := clients.ServiceOperatorV1alpha1()

	queue := &v1alpha1.SQSQueue{
		ObjectMeta: metav1.ObjectMeta{Name: "from-go"},
		Spec:       v1alpha1.SQSQueueSpec{DelaySeconds: new(int64(0)), VisibilityTimeout: new(int64(60))},
	}
	_, err = client.SQSQueues(namespace).Create(ctx, queue, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the queue: %w", err)
	}

	source := cache.NewListWatchFromClient(client.RESTClient(), "sqsqueues", namespace, fields.OneTermEqualSelector("metadata.name", queue.Name))
	event, err := watchtools.UntilWithSync(ctx, source, &v1alpha1.SQSQueue{}, nil, isReady)
	if err != nil {
		return fmt.Errorf("wait for the queue: %w", err)
	}
	fmt.Println(event.Object.(*v1alpha1.SQSQueue).Status.Outputs[v1alpha1.SQSQueueOutputQueueURL])
	return nil
}

// isReady counts conditions only once they describe the latest edit, and gives up when a person is needed.
func isReady(event watch.Event) (bool, error) {
	queue := event.Object.(*v1alpha1.SQSQueue)
	switch stalled := meta.FindStatusCondition(queue.Status.Conditions, v1alpha1.ConditionStalled); {
	case event.Type == watch.Deleted:
		return false, errors.New("it was deleted")
	case queue.Status.ObservedGeneration != queue.Generation:
		return false, nil
	case stalled != nil && stalled.Status == metav1.ConditionTrue:
		return false, errors.New(stalled.Message)
	}
	return meta.IsStatusConditionTrue(queue.Status.Conditions, v1alpha1.ConditionReady), nil
}

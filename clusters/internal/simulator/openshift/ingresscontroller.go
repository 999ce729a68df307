package openshift

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	ingressControllerKind    = "IngressController"
	ingressOperatorNamespace = "openshift-ingress-operator"
	defaultIngressName       = "default"
	routerNamespace          = "openshift-ingress"
	routerPrefix             = "router-"
)

// routerSettings is what an IngressController asks of one Deployment.
type routerSettings struct {
	deployment   types.UID
	replicas     int32
	nodeSelector map[string]string
	tolerations  []corev1.Toleration
}

func ingressControllerDefinition() manager.Definition {
	return manager.Definition{
		Kind: ingressControllerKind, Version: "v1", Resource: "ingresscontrollers." + operatorv1.GroupName, Namespaced: true,
		Spec: reflect.TypeFor[operatorv1.IngressControllerSpec](),
		Scale: &apiextensionsv1.CustomResourceSubresourceScale{
			SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.availableReplicas", LabelSelectorPath: new(".status.selector"),
		},
	}
}

func (s *Simulator) usualRouters() int32 {
	if s.SingleNode {
		return 1
	}
	return 2
}

// defaultIngressController gives the one that every cluster has. A twin's describes the captured router.
func (s *Simulator) defaultIngressController() client.Object {
	controller := &operatorv1.IngressController{
		ObjectMeta: metav1.ObjectMeta{Namespace: ingressOperatorNamespace, Name: defaultIngressName},
	}
	controller.Spec.Replicas = new(s.usualRouters())
	if s.twin == nil {
		return controller
	}
	ref := snapshot.Ref{Kind: "Deployment", Namespace: routerNamespace, Name: routerPrefix + defaultIngressName}
	for _, object := range s.twin.Objects {
		var router appsv1.Deployment
		if snapshot.RefTo(object) != ref || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &router) != nil {
			continue
		}
		controller.Spec.Replicas = router.Spec.Replicas
		controller.Spec.NodePlacement = &operatorv1.NodePlacement{
			NodeSelector: &metav1.LabelSelector{MatchLabels: router.Spec.Template.Spec.NodeSelector},
			Tolerations:  router.Spec.Template.Spec.Tolerations,
		}
	}
	return controller
}

// runIngressControllers plays the ingress operator, and reports whether every router has rolled out.
func (s *Simulator) runIngressControllers(ctx context.Context, version release.Version) (bool, error) {
	rolledOut := true
	var failures []error
	var names []string
	for _, object := range s.Cluster.Untyped(ingressControllerKind) {
		if object.GetNamespace() != ingressOperatorNamespace {
			continue
		}
		names = append(names, object.GetName())
		done, err := s.runIngressController(ctx, object, version)
		rolledOut = rolledOut && done
		failures = append(failures, err)
	}
	if !slices.Contains(names, defaultIngressName) {
		return false, errors.Join(append(failures, s.Client.Create(ctx, s.defaultIngressController()))...)
	}
	for name := range s.routers {
		if !slices.Contains(names, name) {
			failures = append(failures, s.removeRouter(ctx, name))
		}
	}
	return rolledOut, errors.Join(failures...)
}

func (s *Simulator) runIngressController(ctx context.Context, object *unstructured.Unstructured, version release.Version) (bool, error) {
	controller := &operatorv1.IngressController{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, controller); err != nil {
		return false, fmt.Errorf("read IngressController %s: %w", object.GetName(), err)
	}
	name := routerPrefix + controller.Name
	rolledOut := true
	// The default router is the release's own operand.
	if controller.Name != defaultIngressName {
		operand := clusterspec.Operand{Kind: "Deployment", Namespace: routerNamespace, Name: name, Role: platform.Worker, Replicas: 2}
		var err error
		rolledOut, err = s.Deploy(ctx, operand, version.String())
		if err != nil {
			return false, err
		}
	}
	router := snapshot.Get[*appsv1.Deployment](s.Cluster, routerNamespace, name)
	if router == nil {
		return rolledOut, nil
	}
	settings, err := s.settingsOf(controller, router)
	if err != nil {
		return false, err
	}
	// Only a change is passed on, so what a person has done to the Deployment stays until then.
	if !reflect.DeepEqual(s.routers[controller.Name], settings) {
		after := router.DeepCopy()
		after.Spec.Replicas = &settings.replicas
		after.Spec.Template.Spec.NodeSelector = settings.nodeSelector
		after.Spec.Template.Spec.Tolerations = settings.tolerations
		if err := s.Patch(ctx, router, after); err != nil {
			return false, err
		}
		s.routers[controller.Name] = settings
		return false, nil
	}
	return rolledOut, s.reportRouter(ctx, controller, router)
}

func (s *Simulator) settingsOf(controller *operatorv1.IngressController, router *appsv1.Deployment) (routerSettings, error) {
	placement := ptr.Deref(controller.Spec.NodePlacement, operatorv1.NodePlacement{})
	settings := routerSettings{
		deployment:   router.UID,
		replicas:     ptr.Deref(controller.Spec.Replicas, s.usualRouters()),
		nodeSelector: map[string]string{platform.WorkerLabel: ""},
		tolerations:  placement.Tolerations,
	}
	if placement.NodeSelector == nil {
		return settings, nil
	}
	var err error
	settings.nodeSelector, err = metav1.LabelSelectorAsMap(placement.NodeSelector)
	if err != nil {
		return settings, fmt.Errorf("ingresscontroller %q has invalid spec.nodePlacement.nodeSelector: %w", controller.Name, err)
	}
	return settings, nil
}

func (s *Simulator) reportRouter(ctx context.Context, controller *operatorv1.IngressController, router *appsv1.Deployment) error {
	after := controller.DeepCopy()
	status := &after.Status
	status.ObservedGeneration = controller.Generation
	status.AvailableReplicas = router.Status.AvailableReplicas
	status.Selector = metav1.FormatLabelSelector(router.Spec.Selector)
	status.Domain = controller.Spec.Domain
	if status.Domain == "" {
		status.Domain = "apps.hopcheck.test"
	}
	rollout, _ := platform.RolloutOf(router)
	setIngressCondition(status, "Admitted", true)
	setIngressCondition(status, "Available", rollout.Available > 0)
	setIngressCondition(status, "Progressing", !rollout.Done())
	short := s.Timers.Held("short router "+controller.Name, rollout.Available < rollout.Wanted)
	setIngressCondition(status, "Degraded", short > platform.Simulate(inertia))
	return s.Publish(ctx, controller, after)
}

func setIngressCondition(status *operatorv1.IngressControllerStatus, name string, holds bool) {
	value := manager.Status[operatorv1.ConditionStatus](holds)
	next := operatorv1.OperatorCondition{Type: name, Status: value, LastTransitionTime: metav1.Now()}
	i := slices.IndexFunc(status.Conditions, func(condition operatorv1.OperatorCondition) bool { return condition.Type == name })
	if i < 0 {
		status.Conditions = append(status.Conditions, next)
	} else if status.Conditions[i].Status != next.Status {
		status.Conditions[i] = next
	}
}

// removeRouter takes away what a deleted IngressController ran.
func (s *Simulator) removeRouter(ctx context.Context, controller string) error {
	meta := metav1.ObjectMeta{Namespace: routerNamespace, Name: routerPrefix + controller}
	for _, object := range []client.Object{&appsv1.Deployment{ObjectMeta: meta}, &policyv1.PodDisruptionBudget{ObjectMeta: meta}} {
		if err := s.Remove(ctx, object); err != nil {
			return err
		}
	}
	delete(s.routers, controller)
	return nil
}

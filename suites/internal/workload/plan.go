package workload

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

// Layout is what the probes need to know of the built-in workloads.
type Layout struct {
	Namespace string
	// Obstacle says why there are none, or is "".
	Obstacle string
	// Replicas counts the Deployment's pods, and Agents the DaemonSet's.
	Replicas, Agents int
	LoadBalancer     bool
}

// Installed gives the layout of the workloads that the run has.
func (s *Set) Installed(cluster *snapshot.Snapshot) Layout {
	layout := Layout{Namespace: s.Namespace, Replicas: s.Replicas, LoadBalancer: s.settings.LoadBalancer}
	layout.Obstacle, _ = s.Absent()
	if agents := snapshot.Get[*appsv1.DaemonSet](cluster, s.Namespace, Agent); agents != nil {
		layout.Agents = int(agents.Status.DesiredNumberScheduled)
	}
	return layout
}

// Planned gives the layout that Install would make.
func (s *Set) Planned(cluster *snapshot.Snapshot) Layout {
	layout := Layout{Namespace: s.Namespace, Replicas: s.replicas(cluster), LoadBalancer: s.settings.LoadBalancer}
	layout.Agents = nodesFor(cluster, agentTolerations(cluster, layout.Replicas))
	switch {
	case s.settings.Skip:
		layout.Obstacle = skipped
	case layout.Replicas == 0:
		layout.Obstacle = noNode
	}
	return layout
}

// Changes lists what a run of so many hops would do to install the workloads and check them, and what to remove them.
// It only reads the cluster. Their needs include the reads that go with them.
func (s *Set) Changes(ctx context.Context, cluster *snapshot.Snapshot, hops int) (install, remove []change.Change, err error) {
	if !s.Wanted() {
		return nil, nil, nil
	}
	planned := *s
	planned.State = &State{Namespace: s.Namespace, Replicas: s.replicas(cluster)}
	namespace := s.namespace(cluster)
	install = []change.Change{s.changeOf("create", namespace, "create", "get")}
	for _, object := range s.own() {
		// A permission that is lacking is for the caller to report.
		if existing, _ := s.Get(ctx, object.GetAPIVersion(), snapshot.RefTo(object)); existing != nil {
			install = append(install, s.changeOf("merge a manifest into", object, "get", "patch"))
			remove = append([]change.Change{s.changeOf("put back", object, "get", "patch")}, remove...)
			continue
		}
		install = append(install, s.changeOf("create", object, "get", "create"))
		remove = append([]change.Change{s.changeOf("delete", object, "get", "delete")}, remove...)
	}
	remove = append([]change.Change{s.changeOf("delete", namespace, "delete")}, remove...)
	if planned.Replicas == 0 {
		return install, remove, nil
	}
	if s.settings.StorageClass == "" {
		install[0].Needs = append(install[0].Needs, change.Permission{Verb: "list", Resource: storagev1.Resource("storageclasses")})
	}
	// The class is only a detail here, and a permission that is lacking is for the caller to report.
	if err := planned.chooseClass(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, nil, err
	}
	objects, err := planned.builtIn(ctx, cluster, 0)
	if err != nil {
		return nil, nil, err
	}
	for hop := 1; hop <= hops; hop++ {
		jobs, err := planned.values(cluster, hop).render(ctx, "job")
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, jobs...)
	}
	for _, object := range objects {
		install = append(install, planned.builtInChange(object))
	}
	return install, remove, nil
}

func (s *Set) builtInChange(object client.Object) change.Change {
	verbs := []string{"create"}
	for _, kept := range s.remembered(0) {
		if ref := snapshot.RefTo(object); ref.Kind == kept.Object.Kind && ref.Name == kept.Object.Name {
			verbs = append(verbs, "get")
		}
	}
	made := s.changeOf("create", object, verbs...)
	switch typed := object.(type) {
	case *appsv1.StatefulSet:
		if s.StorageClass != "" {
			made.Description += ", with a volume of class " + s.StorageClass
		}
	case *corev1.Service:
		if typed.Spec.Type == corev1.ServiceTypeLoadBalancer {
			made.Description += ", with a load balancer"
		}
	}
	return made
}

// changeOf guesses the resource of a kind that the cluster does not serve yet, such as one whose CRD is among the manifests.
func (s *Set) changeOf(action string, object client.Object, verbs ...string) change.Change {
	kind, _ := s.client.Once.GroupVersionKindFor(object) // each is typed, or has been validated
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	ref := snapshot.Ref{Kind: kind.Kind, Namespace: cmp.Or(object.GetNamespace(), s.Namespace), Name: object.GetName()}
	if mapping, err := s.client.Once.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err == nil {
		resource = mapping.Resource
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			ref.Namespace = ""
		}
	}
	made := change.Change{Description: fmt.Sprintf("%s %s %s", action, ref.Kind, strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))}
	for _, verb := range verbs {
		need := change.Permission{Verb: verb, Resource: resource.GroupResource(), Namespace: ref.Namespace}
		if verb != "create" {
			need.Name = ref.Name
		}
		made.Needs = append(made.Needs, need)
	}
	return made
}

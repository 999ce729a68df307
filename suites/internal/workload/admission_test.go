package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	routev1 "github.com/openshift/api/route/v1"
	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
)

const (
	firstUser  = 1000650000
	firstGroup = 1000700000
	// controllerLag is how long a new namespace waits for its ServiceAccount, and as long again for its ranges.
	controllerLag = 15 * time.Second
)

// constraint holds the parts of an SCC in which those that a default ServiceAccount may get differ.
type constraint struct {
	// anyUser is RunAsAny for the user and fsGroup. Otherwise they are MustRunAsRange and MustRunAs.
	anyUser bool
	// seccomp is true if the SCC lists runtime/default. One that lists no profile allows none to be named.
	seccomp bool
}

// admit checks and fills in a pod as SCC admission does.
func (c constraint) admit(pod *corev1.PodSpec) error {
	security := pod.SecurityContext
	if !c.anyUser {
		security.RunAsUser, security.FSGroup = new(ptr.Deref(security.RunAsUser, firstUser)), new(ptr.Deref(security.FSGroup, firstGroup))
	}
	switch {
	case !c.anyUser && (*security.RunAsUser < firstUser || *security.RunAsUser >= firstUser+10000):
		return fmt.Errorf("runAsUser: %d must be in the namespace's range", *security.RunAsUser)
	case !c.anyUser && *security.FSGroup != firstGroup:
		return fmt.Errorf("fsGroup: %d is not the first of the namespace's groups", *security.FSGroup)
	case security.SeccompProfile != nil && (!c.seccomp || security.SeccompProfile.Type != corev1.SeccompProfileTypeRuntimeDefault):
		return errors.New("seccomp may not be set")
	case pod.HostNetwork || pod.HostPID || pod.HostIPC || security.SELinuxOptions != nil:
		return errors.New("it asks for a part of the host")
	}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap == nil && volume.Secret == nil && volume.EmptyDir == nil && volume.PersistentVolumeClaim == nil {
			return fmt.Errorf("the type of volume %s is not allowed", volume.Name)
		}
	}
	for _, container := range pod.Containers {
		own := container.SecurityContext
		if ptr.Deref(own.Privileged, false) || ptr.Deref(own.AllowPrivilegeEscalation, false) || len(own.Capabilities.Add) > 0 {
			return fmt.Errorf("container %s asks for privileges", container.Name)
		}
		if slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 }) {
			return fmt.Errorf("container %s asks for a host port", container.Name)
		}
	}
	return nil
}

// runs says why an admitted pod of an image whose user is root would not start, or could not write to a new volume.
func runs(pod *corev1.PodSpec) error {
	switch security := pod.SecurityContext; {
	case ptr.Deref(security.RunAsNonRoot, false) && ptr.Deref(security.RunAsUser, 0) == 0:
		return errors.New("container has runAsNonRoot and image will run as root")
	case security.FSGroup == nil:
		return errors.New("a new volume belongs to root")
	}
	return nil
}

// fakeCluster has SCC admission unless scc is nil.
type fakeCluster struct {
	client.Client
	scc *constraint
	// pods holds each workload's pod as it was admitted, and refusals why a pod would not run.
	pods     map[string]*corev1.PodSpec
	refusals []error
}

func newFakeCluster(scc *constraint) *fakeCluster {
	served := runtime.NewScheme()
	_ = scheme.AddToScheme(served)
	if scc != nil {
		_ = errors.Join(securityv1.Install(served), routev1.Install(served))
	}
	c := &fakeCluster{scc: scc, pods: map[string]*corev1.PodSpec{}}
	mapper := meta.FirstHitRESTMapper{MultiRESTMapper: meta.MultiRESTMapper{testrestmapper.TestOnlyStaticRESTMapper(served)}}
	c.Client = fake.NewClientBuilder().WithRESTMapper(mapper).WithInterceptorFuncs(interceptor.Funcs{Create: c.create}).Build()
	return c
}

func (c *fakeCluster) create(ctx context.Context, store client.WithWatch, object client.Object, _ ...client.CreateOption) error {
	switch typed := object.(type) {
	case *corev1.Namespace:
		go c.prepare(context.WithoutCancel(ctx), store, typed.Name)
	case *batchv1.Job:
		c.start(ctx, object, typed.Spec.Template.Spec.DeepCopy())
	case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
		rollout, _ := platform.RolloutOf(object)
		c.start(ctx, object, rollout.Template.Spec.DeepCopy())
	}
	return store.Create(ctx, object)
}

func (c *fakeCluster) prepare(ctx context.Context, store client.Client, name string) {
	time.Sleep(controllerLag)
	_ = store.Create(ctx, &corev1.ServiceAccount{ObjectMeta: sample.Meta(name, "default")})
	if c.scc == nil {
		return
	}
	time.Sleep(controllerLag)
	namespace := &corev1.Namespace{}
	_ = store.Get(ctx, client.ObjectKey{Name: name}, namespace)
	namespace.Annotations[securityv1.UIDRangeAnnotation] = fmt.Sprint(firstUser, "/10000")
	namespace.Annotations[securityv1.SupplementalGroupsAnnotation] = fmt.Sprint(firstGroup, "-1000709999,5000/10")
	_ = store.Update(ctx, namespace)
}

func (c *fakeCluster) start(ctx context.Context, owner client.Object, pod *corev1.PodSpec) {
	c.pods[owner.GetName()] = pod
	namespace := &corev1.Namespace{}
	err := errors.Join(
		c.Get(ctx, client.ObjectKey{Name: owner.GetNamespace()}, namespace),
		c.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: "default"}, &corev1.ServiceAccount{}),
	)
	if c.scc != nil && namespace.Annotations[securityv1.UIDRangeAnnotation] == "" {
		err = errors.Join(err, errors.New("unable to find annotation "+securityv1.UIDRangeAnnotation))
	} else if c.scc != nil {
		err = errors.Join(err, c.scc.admit(pod))
	}
	err = errors.Join(err, runs(pod))
	if err != nil {
		c.refusals = append(c.refusals, fmt.Errorf("%s: %w", snapshot.RefTo(owner), err))
	}
}

// withNodes gives a cluster of an OpenShift version, or else of Kubernetes. Each node has a taint's key, or "".
func withNodes(version string, taints ...string) *snapshot.Snapshot {
	state := sample.Cluster{}
	if version != "" {
		cv := sample.Healthy().ClusterVersion()
		cv.Status.Desired.Version = version
		state.Add(cv)
	}
	for i, taint := range taints {
		name := fmt.Sprint("node-", i)
		state.AddNode(name, sample.Version)
		state.Node(name).Labels[corev1.LabelOSStable] = "linux"
		if taint != "" {
			state.Node(name).Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	return state.Snapshot()
}

func TestThePodsAreAdmittedAndCanWrite(t *testing.T) {
	restrictedV2, master := &constraint{seccomp: true}, platform.MasterLabel
	for name, test := range map[string]struct {
		scc              *constraint
		cluster          *snapshot.Snapshot
		replicas, agents int
	}{
		"restricted-v2":               {restrictedV2, withNodes("4.20.1", master, "", "", ""), 2, 3},
		"restricted, before 4.11":     {&constraint{}, withNodes("4.10.9", master, "", ""), 2, 2},
		"an SCC for any user is next": {&constraint{anyUser: true, seccomp: true}, withNodes("4.20.1", master, "", ""), 2, 2},
		"two nodes and an arbiter":    {restrictedV2, withNodes("4.20.1", "", "", platform.ArbiterLabel), 2, 2},
		"two nodes with fencing":      {restrictedV2, withNodes("4.20.1", "", ""), 2, 2},
		"OpenShift with one worker":   {restrictedV2, withNodes("4.20.1", master, ""), 1, 1},
		"SCCs without ClusterVersion": {restrictedV2, withNodes("", ""), 1, 1},
		"Kubernetes":                  {nil, withNodes("", platform.ControlPlaneLabel, "", ""), 2, 2},
		"Kubernetes with one worker":  {nil, withNodes("", platform.ControlPlaneLabel, ""), 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, cluster, steps := NewWithT(t), newFakeCluster(test.scc), make(chan string, 1)
				set := New(apicall.Client{Once: cluster}, scenario.Workloads{}, new(NewState()))
				progress := func(step string) { steps <- step }

				g.Expect(set.Install(t.Context(), test.cluster, 0, nil, progress)).NotTo(BeEmpty())
				g.Expect(set.StartJob(t.Context(), test.cluster, 1, progress)).To(Succeed())

				g.Expect(cluster.refusals).To(BeEmpty())
				g.Expect(cluster.pods).To(HaveLen(5))
				g.Expect(steps).To(Receive(HavePrefix("waiting up to 1m0s for the default ServiceAccount")))
				g.Expect(set.Planned(test.cluster)).To(And(HaveField("Replicas", test.replicas), HaveField("Agents", test.agents)))
				g.Expect(len(cluster.pods[Agent].Tolerations) > 0).To(Equal(test.cluster.Version() == nil && test.replicas == 1))
				// The cluster has no storage class, as one without the Storage capability.
				g.Expect(cluster.pods["state"].Volumes).To(ConsistOf(HaveField("EmptyDir", Not(BeNil()))))
			})
		})
	}
}

func TestChangesListWhatInstallCreates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, cluster, state := NewWithT(t), newFakeCluster(&constraint{seccomp: true}), withNodes("4.20.1", "", "")
		settings := scenario.Workloads{LoadBalancer: true, LoadBalancerAnnotations: map[string]string{"scheme": "internal: yes"}}
		settings.Manifests = append(settings.Manifests, []byte(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "mine"}}`))
		set := New(apicall.Client{Once: cluster}, settings, &State{Namespace: "ours"})

		install, remove, err := set.Changes(t.Context(), state, 1)

		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(*set.State).To(Equal(State{Namespace: "ours"}))
		g.Expect(cluster.Get(t.Context(), client.ObjectKey{Name: "ours"}, &corev1.Namespace{})).NotTo(Succeed())
		g.Expect(remove).To(HaveExactElements(HaveField("Description", "delete Namespace ours"),
			HaveField("Description", "delete ConfigMap ours/mine")))
		made, err := set.Install(t.Context(), state, 0, &edit.Editor{}, func(string) {})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(install).To(HaveLen(len(made) + 1))
		for i, ref := range append(made, set.Job(1)) {
			g.Expect(install[i].Description).To(MatchRegexp(`^create %s (ours/)?%s\b`, ref.Kind, ref.Name))
			g.Expect(install[i].Needs).To(ContainElement(And(HaveField("Verb", "create"), HaveField("Namespace", ref.Namespace))))
		}
		balancer := &corev1.Service{}
		g.Expect(cluster.Get(t.Context(), client.ObjectKey{Namespace: "ours", Name: Balancer}, balancer)).To(Succeed())
		g.Expect(balancer.Annotations).To(Equal(settings.LoadBalancerAnnotations))
	})
}

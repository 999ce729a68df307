package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	marketplace = "openshift-marketplace"
	// OLM reads every global catalog, so this reaches Subscriptions that name another.
	catalogError = "error using catalogsource openshift-marketplace/community: failed to list bundles: rpc error: code = Unavailable"
)

// addCatalog adds a catalog that is a day old, and its pod "registry", which has just been made and is ready.
func addCatalog(c cluster, connection string) *olmv1alpha1.CatalogSource {
	catalog := &olmv1alpha1.CatalogSource{ObjectMeta: sample.Meta(marketplace, "community")}
	catalog.CreationTimestamp = sample.Ago(24 * time.Hour)
	catalog.Status.GRPCConnectionState = &olmv1alpha1.GRPCConnectionState{LastObservedState: connection}
	catalog.Status.RegistryServiceStatus = &olmv1alpha1.RegistryServiceStatus{CreatedAt: sample.Ago(time.Minute)}
	c.Add(catalog)
	addRegistryPod(c, "registry", catalog.Name)
	return catalog
}

func addRegistryPod(c cluster, name, serves string) {
	pod := c.AddPod(marketplace, name, "worker-0")
	pod.Labels, pod.CreationTimestamp = map[string]string{platform.CatalogPodLabel: serves}, sample.Ago(time.Minute)
}

func TestACatalogThatADrainHasMovedIsNoFault(t *testing.T) {
	for name, change := range map[string]func(cluster){
		"its pod is starting": func(c cluster) {
			addCatalog(c, "TRANSIENT_FAILURE")
			c.Starting("registry")
		},
		"its pod is ready, and OLM has not connected again": func(c cluster) { addCatalog(c, "TRANSIENT_FAILURE") },
		"its connection is idle": func(c cluster) {
			addCatalog(c, "IDLE").Status.RegistryServiceStatus = nil
		},
		"a second pod polls for a newer image": func(c cluster) {
			addCatalog(c, "READY")
			addRegistryPod(c, "poller", "")
			c.Waiting("poller", "ContainerCreating", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(diagnoseAfter(change)).To(And(HaveField("Verdict", Converged), HaveField("OtherFaults", BeEmpty())))

			resolving := diagnoseAfter(func(c cluster) {
				change(c)
				c.Subscribe("ResolutionFailed", catalogError)
			})
			g.Expect(resolving).To(And(HaveField("Verdict", Progressing),
				HaveField("Causes", ConsistOf(HaveField("Object.Name", "community")))))
		})
	}
}

func TestABrokenCatalogIsNamedWithItsPodsFault(t *testing.T) {
	for name, test := range map[string]struct {
		change    func(cluster, *olmv1alpha1.CatalogSource)
		certainty Certainty
		says      string
	}{
		"no such image": {func(c cluster, _ *olmv1alpha1.CatalogSource) {
			c.Waiting("registry", "ErrImagePull", "reading manifest v4.99 in registry.test/index: manifest unknown")
		}, Proven, "manifest unknown"},
		"a legacy pod in a restricted namespace": {func(_ cluster, catalog *olmv1alpha1.CatalogSource) {
			catalog.Status.Reason = olmv1alpha1.CatalogSourceRegistryServerError
			catalog.Status.Message = `error creating new pod: pods "community-x" is forbidden: violates PodSecurity "restricted:latest"`
		}, Proven, "securityContextConfig to restricted"},
		"an old image that needs root": {func(c cluster, _ *olmv1alpha1.CatalogSource) {
			container := &c.Waiting("registry", "CrashLoopBackOff", "").Status.ContainerStatuses[0]
			container.RestartCount = 5
			container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
				ExitCode: 1, Message: "open db-1: permission denied",
			}
		}, Overdue, "securityContextConfig to legacy"},
		"a pod that has long been out of OLM's reach": {func(_ cluster, catalog *olmv1alpha1.CatalogSource) {
			catalog.Status.RegistryServiceStatus.CreatedAt = sample.Ago(time.Hour)
		}, Overdue, "TRANSIENT_FAILURE"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			broken := func(c cluster) { test.change(c, addCatalog(c, "TRANSIENT_FAILURE")) }
			named := And(HaveField("Rule", ruleCatalog), HaveField("Object.Name", "community"), HaveField("Certainty", test.certainty),
				WithTransform(Cause.String, ContainSubstring(test.says)))

			g.Expect(diagnoseAfter(broken)).To(And(HaveField("Verdict", Converged), HaveField("OtherFaults", ContainElement(named))))

			blocking := diagnoseAfter(func(c cluster) {
				broken(c)
				c.Subscribe("ResolutionFailed", catalogError).Status.LastUpdated = sample.Ago(time.Hour)
			})
			g.Expect(blocking.Verdict).To(Equal(Stuck))
			g.Expect(blocking.Causes[0]).To(named)
		})
	}
}

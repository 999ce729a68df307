package suites

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const guestKubeconfig = `
current-context: guest
contexts: [{name: guest, context: {cluster: guest, user: admin}}]
clusters: [{name: guest, cluster: {server: "https://guest.invalid"}}]
users: [{name: admin, user: %s}]
`

// host makes the cluster a guest whose kubeconfig has this user. The one scripted cluster is its management cluster too.
func (f *fixture) host(user string) {
	f.cluster.Given.HostedCluster = &types.NamespacedName{Namespace: "clusters", Name: "guest"}
	f.cluster.Edit(func(state sample.Cluster) {
		hosted, pool := state.Host()
		pool.Spec.Release.Image = sample.Image
		hosted.Status.KubeConfig = &corev1.LocalObjectReference{Name: "admin"}
		kubeconfig := fmt.Appendf(nil, guestKubeconfig, user)
		state.Add(&corev1.Secret{ObjectMeta: sample.Meta("clusters", "admin"), Data: map[string][]byte{"kubeconfig": kubeconfig}})
		withoutChannel(state)
	})
	go f.passChannelOn()
}

// withoutChannel is how a HostedCluster is created.
func withoutChannel(state sample.Cluster) {
	state.ClusterVersion().Spec.Channel = ""
	state.ClusterVersion().Status.AvailableUpdates = nil
	state.SetVersionCondition("RetrievedUpdates=False", "NoChannel", "The update channel has not been configured.", 0)
}

// passChannelOn gives the guest its HostedCluster's channel, and then that channel's updates.
func (f *fixture) passChannelOn() {
	f.cluster.Await(func(state sample.Cluster) bool { return hostedCluster(state).Spec.Channel == "stable-4.18" })
	f.cluster.Step(func(state sample.Cluster) {
		cv := state.ClusterVersion()
		cv.Spec.Channel = "stable-4.18"
		cv.Status.AvailableUpdates = []configv1.Release{scripted.ReleaseOf(sample.NextVersion)}
		state.SetVersionCondition("RetrievedUpdates=True", "", "", 0)
	})
}

func hostedCluster(state sample.Cluster) *hyperv1.HostedCluster {
	return sample.Get[*hyperv1.HostedCluster](state, "guest")
}

func nodePool(state sample.Cluster) *hyperv1.NodePool {
	return sample.Get[*hyperv1.NodePool](state, "pool")
}

func (f *fixture) awaitHostedRequest() {
	f.cluster.Await(func(state sample.Cluster) bool { return hostedCluster(state).Spec.Release.Image == sample.NextImage })
}

func (f *fixture) upgradeControlPlane() {
	f.cluster.Step(sample.Cluster.RequestUpdate)
	f.cluster.Accept()
	f.cluster.UpdateOperators()
	f.cluster.Complete()
}

func upgradeKubelets(state sample.Cluster) {
	scripted.Boot(state.Node("worker-0"), "v1.31.4")
	scripted.Boot(state.Node("worker-1"), "v1.31.4")
}

// playHyperShift upgrades the control plane when it is asked to, and later the NodePool when that is.
func (f *fixture) playHyperShift() {
	f.awaitHostedRequest()
	f.upgradeControlPlane()
	f.cluster.Step(func(state sample.Cluster) {
		f.Expect(nodePool(state).Spec.Release.Image).To(Equal(sample.Image), "the NodePool must wait for the control plane")
		hostedCluster(state).Status.Version.History = slices.Clone(state.ClusterVersion().Status.History)
	})
	f.cluster.Await(func(state sample.Cluster) bool { return nodePool(state).Spec.Release.Image == sample.NextImage })
	f.cluster.Sleep(10 * time.Minute)
	f.cluster.Edit(func(state sample.Cluster) {
		upgradeKubelets(state)
		pool := nodePool(state)
		pool.Status.Version, pool.Status.Conditions[0].ObservedGeneration = sample.NextVersion, pool.Generation
	})
}

func TestAHostedClusterUpgradesItsControlPlaneAndThenItsNodes(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		go f.playHyperShift()

		f.run(report.Passed, oneHop)

		f.Expect(nodePool(f.state()).Status.Version).To(Equal(sample.NextVersion))
		f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
	})
}

func TestAControlPlaneOnlyHopLeavesTheNodePool(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		go f.playHyperShift()

		f.run(report.Passed, "cluster: {topology: hosted}\npath: [{to: 4.18.3, controlPlaneOnly: true}]")

		f.Expect(f.writesTo("NodePool")).To(BeEmpty())
	})
}

func TestAReleaseThatHyperShiftBlocksIsWithdrawn(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		go func() {
			f.awaitHostedRequest()
			f.cluster.Step(func(state sample.Cluster) {
				hosted := hostedCluster(state)
				hosted.Status.Conditions = append(hosted.Status.Conditions, metav1.Condition{
					Type:               "ValidReleaseImage",
					Status:             "False",
					Reason:             "InvalidImage",
					Message:            "too new",
					ObservedGeneration: hosted.Generation,
				})
			})
		}()

		result := f.run(report.Failed, oneHop)

		f.Expect(result).To(And(blame("HostedCluster/clusters/guest"), haveNote("was withdrawn")))
		f.Expect(hostedCluster(f.state()).Spec.Release.Image).To(Equal(sample.Image))
	})
}

func TestAGuestKubeconfigThatRunsAProgramIsRefusedAndNothingIsLeftChanged(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{exec: {apiVersion: client.authentication.k8s.io/v1, command: login, interactiveMode: Never}}")

		result := f.run(report.Error, "cluster: {topology: hosted}\npath: [{to: 4.18.3, ackAdminGates: true}]")

		f.Expect(result).To(And(HaveField("Reason", ContainSubstring("credentials inside")), HaveField("Notes", BeEmpty())))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestAGuestIsNotUpgradedThroughItsOwnKubeconfig(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		f.cluster.Given.HostedCluster = nil

		outcome := f.runOnly(oneHop)

		f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring("--hosted-cluster"))))
	})
}

func TestAHostedClustersChannelIsRemovedAgainIfNothingIsOffered(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")

		result := f.run(report.Failed, "path: [4.18.99]")

		f.Expect(result.Reason).To(ContainSubstring("4.18.99 is not offered from 4.17.5 in channel stable-4.18"))
		f.Expect(hostedCluster(f.state()).Spec.Channel).To(BeEmpty())
	})
}

func TestTheAnnotationOfAForcedHopIsRemovedOnceItIsDone(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		go func() {
			f.awaitHostedRequest()
			f.Expect(hostedCluster(f.state()).Annotations).To(HaveKey(hyperv1.ForceUpgradeToAnnotation))
			f.playHyperShift()
		}()

		result := f.run(report.Passed, "path: [{to: 4.18.3, force: true}]")

		f.Expect(hostedCluster(f.state()).Annotations).NotTo(HaveKey(hyperv1.ForceUpgradeToAnnotation))
		f.Expect(result).NotTo(haveNote(hyperv1.ForceUpgradeToAnnotation))
	})
}

func TestTheAnnotationOfAForcedHopThatStallsIsNoted(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")

		result := f.run(report.Failed, "path: [{to: 4.18.3, force: true}]")

		f.Expect(result).To(haveNote("oc annotate -n clusters hostedcluster/guest " + hyperv1.ForceUpgradeToAnnotation + "-"))
	})
}

func addGuest(state sample.Cluster) {
	state.Add(&hyperv1.HostedCluster{ObjectMeta: sample.Meta("clusters", "guest")})
}

func TestAHostedScenarioIsRefusedOnAManagementCluster(t *testing.T) {
	for name, faults := range map[string]scripted.Faults{"seen": {}, "forbidden": {Forbidden: []string{"HostedCluster"}}} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Edit(addGuest)
				f.cluster.Break(faults)

				outcome := f.runOnly("cluster: {topology: hosted}\n" + oneHop)

				f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring("--hosted-cluster"))))
				f.Expect(f.cluster.Writes()).To(BeEmpty())
			})
		})
	}
}

func TestAnyOtherScenarioOnAManagementClusterIsWarnedOf(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(addGuest)
		go f.cluster.Upgrade()

		f.Expect(f.run(report.Passed, oneHop)).To(haveNote("to upgrade one of those, use --hosted-cluster clusters/guest"))
	})
}

func TestAnOperatorIsUpgradedThroughAGuestsOwnKubeconfig(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		f.cluster.Given.HostedCluster = nil
		go f.playOLM("1.0.0", "1.1.0")

		result := f.run(report.Passed, demoOperator+"path: [{operator: demo, to: 1.1.0}]")

		f.Expect(result.Hops[0].Version).To(Equal("1.1.0"))
	})
}

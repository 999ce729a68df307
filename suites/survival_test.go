package suites

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// upgradeWith plays a hop in the middle of which something else happens.
func (f *fixture) upgradeWith(mishap func()) {
	f.cluster.Accept()
	f.cluster.UpdateOperators()
	mishap()
	f.cluster.UpdatePools()
	f.cluster.Complete()
}

func (f *fixture) upgradeWithEdit(edit func(state sample.Cluster)) {
	f.upgradeWith(func() { f.cluster.Edit(edit) })
}

func TestWorkloadsThatAreLostAreNamed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWithEdit(func(state sample.Cluster) {
			for ref := range state {
				if workload.IsOurs(ref.Namespace) {
					delete(state, ref)
				}
			}
		})

		result := f.run(report.Failed, oneHop)

		for _, kind := range workload.Kinds() {
			f.Expect(result).To(haveCheck("] "+kind+" survives", report.CheckFailed, "is gone"))
		}
	})
}

func TestWorkloadsThatAreChangedAreNamed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWithEdit(func(state sample.Cluster) {
			sample.Get[*corev1.ConfigMap](state, "page").Data["index.html"] = "defaced"
			sample.Get[*corev1.Service](state, "web").Spec.ClusterIP = "10.0.0.9"
			sample.Get[*appsv1.DaemonSet](state, "agent").Status = appsv1.DaemonSetStatus{ObservedGeneration: 1}
			delete(state.Node("worker-0").Labels, corev1.LabelHostname)
		})

		result := f.run(report.Failed, oneHop)

		f.Expect(tripped(result)).To(HaveLen(4))
		f.Expect(result).To(And(
			haveCheck("ConfigMap survives", report.CheckFailed, "was changed or replaced"),
			haveCheck("Service survives", report.CheckFailed, "was changed or replaced"),
			haveCheck("DaemonSet survives", report.CheckFailed, "0 available"),
			haveCheck("Nodes keep their labels", report.CheckFailed, "Node/worker-0"),
		))
	})
}

func TestTheJobAfterTheHopIsJudged(t *testing.T) {
	for name, test := range map[string]struct {
		admit          func(sample.Cluster, *batchv1.Job) error
		check, message string
	}{
		"it is refused": {check: "New Job", message: "could not be started", admit: func(sample.Cluster, *batchv1.Job) error {
			return apierrors.NewForbidden(schema.GroupResource{Resource: "jobs"}, "check-1", errors.New("exceeded quota"))
		}},
		"it never finishes": {check: "New Job", message: "has not finished", admit: func(_ sample.Cluster, job *batchv1.Job) error {
			job.Status.Conditions = nil
			return nil
		}},
		"it reads other data": {check: "Volume keeps",
			message: "has lost the file",
			admit: func(state sample.Cluster, job *batchv1.Job) error {
				scripted.FinishPod(state, job, "written anew")
				return nil
			}},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Admit = func(state sample.Cluster, created snapshot.Object) error {
					if job, isJob := created.(*batchv1.Job); isJob && job.Name == "check-1" {
						return test.admit(state, job)
					}
					return nil
				}
				go f.cluster.Upgrade()

				result := f.run(report.Failed, oneHop+"workloads: {storageClass: fast}")

				f.Expect(result).To(haveCheck(test.check, report.CheckFailed, test.message))
			})
		})
	}
}

func TestWorkloadsThatCannotStartGiveNoAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Admit = func(_ sample.Cluster, created snapshot.Object) error {
			if deployment, isDeployment := created.(*appsv1.Deployment); isDeployment {
				deployment.Status.AvailableReplicas = 0
			}
			return nil
		}

		f.Expect(f.run(report.Error, oneHop).Reason).To(ContainSubstring("the workloads could not start"))
		f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
	})
}

func TestWorkloadsThatCannotBeCreatedGiveNoAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{Forbidden: []string{"Secret"}})

		f.Expect(f.run(report.Error, oneHop).Reason).To(ContainSubstring("--skip-workloads"))
		f.Expect(f.writesTo("Namespace")).To(ContainElement(HavePrefix("DELETE")))
	})
}

func TestAScenariosAssertionsAreJudgedAfterTheHop(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.cluster.Upgrade()

		result := f.run(report.Failed, oneHop+`
workloads:
  manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {release: 4.18.3}}]
  assertions:
  - {apiVersion: v1, kind: ConfigMap, name: mine, expression: self.data.release == version}
  - {apiVersion: v1, kind: ConfigMap, name: mine, expression: self.data.release != version}
  - {apiVersion: v1, kind: ConfigMap, name: other, expression: has(self.data)}`)

		f.Expect(result).To(And(
			haveCheck("Assertion 1", report.CheckPassed, ""),
			haveCheck("Assertion 2", report.CheckFailed, "does not hold"),
			haveCheck("Assertion 3", report.CheckFailed, "does not exist"),
		))
	})
}

func (f *fixture) dropServicesFor(span time.Duration) {
	f.cluster.Break(scripted.Faults{ServicesDown: true})
	f.cluster.Sleep(span)
	f.cluster.Break(scripted.Faults{})
}

func TestAnOutageOfTheWorkloadFailsAHopThatConverges(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWith(func() { f.dropServicesFor(5 * time.Minute) })

		result := f.run(report.Failed, oneHop)

		f.Expect(result).To(And(blame("Backend/workload"), haveCheck("Cluster completes upgrade", report.CheckPassed, "")))
	})
}

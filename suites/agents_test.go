package suites

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const (
	networkCheck = "Disruption of pod-network"
	dnsCheck     = "Disruption of dns"
)

// agents plays the DaemonSet's pods on worker-0 and worker-1, and their kubelets' logs.
type agents struct {
	mutex sync.Mutex
	pods  map[string]*agentPod
	// noDNS and noNetwork make those requests fail, and noLogs keeps the kubelets from being reached.
	noDNS, noNetwork, noLogs bool
}

type agentPod struct {
	address, peer string
	stopped       bool
	// logs holds the lines of each container that the pod has had.
	logs [][]logLine
}

type logLine struct {
	at   time.Time
	text string
}

func (f *fixture) runAgents() *agents {
	a := &agents{pods: map[string]*agentPod{
		"agent-worker-0": {address: "10.0.0.1", peer: "10.0.1.1", logs: make([][]logLine, 1)},
		"agent-worker-1": {address: "10.0.1.1", peer: "10.0.0.1", logs: make([][]logLine, 1)},
	}}
	f.cluster.Admit = func(state sample.Cluster, created snapshot.Object) error {
		if set, isSet := created.(*appsv1.DaemonSet); isSet {
			set.Status = appsv1.DaemonSetStatus{
				ObservedGeneration: 1, DesiredNumberScheduled: 2, CurrentNumberScheduled: 2, UpdatedNumberScheduled: 2, NumberAvailable: 2,
			}
			for name := range a.pods {
				state.AddPod(set.Namespace, name, strings.TrimPrefix(name, "agent-")).OwnerReferences =
					sample.OwnedBy("DaemonSet", set.Name)
			}
		}
		return nil
	}
	f.cluster.Handlers.Handle("/api/v1/namespaces/{namespace}/pods/{name}/log", a)
	go func() {
		for {
			f.cluster.Sleep(2 * time.Second)
			a.change(a.logRound)
		}
	}()
	return a
}

func (a *agents) change(change func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	change()
}

func (a *agents) logRound() {
	words := map[bool]string{true: "up", false: "down"}
	for _, pod := range a.pods {
		reached := false
		for _, other := range a.pods {
			reached = reached || (other.address == pod.peer && !other.stopped && !a.noNetwork)
		}
		if last := len(pod.logs) - 1; !pod.stopped {
			text := fmt.Sprintf("sampled %s dns=%s %s=%s", pod.address, words[!a.noDNS], pod.peer, words[reached])
			pod.logs[last] = append(pod.logs[last], logLine{time.Now(), text})
		}
	}
}

func (a *agents) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	pod := a.pods[request.PathValue("name")]
	if a.noLogs || pod == nil || pod.stopped {
		http.Error(response, "dial tcp: i/o timeout", http.StatusInternalServerError)
		return
	}
	container := len(pod.logs) - 1
	if request.FormValue("previous") == "true" {
		container--
	}
	since, _ := time.Parse(time.RFC3339, request.FormValue("sinceTime"))
	for _, line := range pod.logs[container] {
		if !line.at.Before(since) {
			fmt.Fprintln(response, line.at.Format(time.RFC3339Nano), line.text)
		}
	}
}

// breakFor turns on one of the agents' faults for a span.
func (f *fixture) breakFor(a *agents, fault *bool, span time.Duration) {
	a.change(func() { *fault = true })
	f.cluster.Sleep(span)
	a.change(func() { *fault = false })
}

// rebootAgent stops the agent of worker-1 for a span. It comes back with another address, of which its peer learns late.
func (f *fixture) rebootAgent(a *agents, span time.Duration) {
	rebooted := a.pods["agent-worker-1"]
	f.breakFor(a, &rebooted.stopped, span)
	a.change(func() {
		rebooted.address, rebooted.logs = "10.0.1.2", append(rebooted.logs, []logLine{{time.Now(), "started"}})
	})
	f.cluster.Edit(func(state sample.Cluster) {
		sample.Get[*corev1.Pod](state, "agent-worker-1").Status.ContainerStatuses = []corev1.ContainerStatus{{Ready: true, RestartCount: 1}}
	})
	f.cluster.Sleep(20 * time.Second)
	a.change(func() { a.pods["agent-worker-0"].peer = rebooted.address })
}

func TestABrokenPodNetworkOrDNSFailsAHopThatConverges(t *testing.T) {
	for name, test := range map[string]struct {
		fault          func(*agents) *bool
		fails, passes  string
		object, reason string
	}{
		"network": {
			func(a *agents) *bool { return &a.noNetwork }, networkCheck, dnsCheck, "Backend/pod-network", "from the agent on worker-1",
		},
		"DNS": {func(a *agents) *bool { return &a.noDNS }, dnsCheck, networkCheck, "Backend/dns", "worker-0 got no answer from DNS"},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				a := f.runAgents()
				go f.upgradeWith(func() { f.breakFor(a, test.fault(a), 3*time.Minute) })

				f.Expect(f.run(report.Failed, oneHop)).To(And(
					blame(test.object),
					haveCheck(test.fails, report.CheckFailed, test.reason),
					haveCheck(test.passes, report.CheckPassed, "out for 0s"),
				))
			})
		})
	}
}

func TestANodeThatRebootsIsNoOutageOfTheNetwork(t *testing.T) {
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		go f.upgradeWith(func() {
			f.cluster.Sleep(10 * time.Minute)
			f.rebootAgent(a, 3*time.Minute)
		})

		f.Expect(f.run(report.Passed, oneHop)).To(haveCheck(networkCheck, report.CheckPassed, "out for 0s"))
	})
}

func TestWhatADrainTakesDownIsNoOutage(t *testing.T) {
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		go f.upgradeWith(func() {
			f.cluster.Sleep(10 * time.Minute)
			f.cluster.Edit(func(state sample.Cluster) { state.Node("worker-1").Spec.Unschedulable = true })
			f.cluster.Edit(func(state sample.Cluster) {
				state.AddPod("kube-system", "coredns-a", "worker-0").Status.Conditions = nil
			})
			// An evicted CoreDNS answers for five seconds more.
			f.cluster.Sleep(5 * time.Second)
			a.change(func() { a.noDNS = true })
			f.breakFor(a, &a.noNetwork, 90*time.Second)
			f.cluster.Edit(func(state sample.Cluster) { state.Node("worker-1").Spec.Unschedulable = false })
			f.breakFor(a, &a.noDNS, 20*time.Second)
			f.cluster.Edit(func(state sample.Cluster) { state.AddPod("kube-system", "coredns-a", "worker-0") })
		})

		f.Expect(f.run(report.Passed, oneHop)).To(And(
			haveCheck(networkCheck, report.CheckPassed, "out for 0s"),
			haveCheck(dnsCheck, report.CheckPassed, "out for 0s"),
		))
	})
}

func TestEvictedCoreDNSHasSomeMinutesToBeReplaced(t *testing.T) {
	for outage, verdict := range map[time.Duration]report.Verdict{90 * time.Second: report.Passed, 5 * time.Minute: report.Failed} {
		t.Run(outage.String(), func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				a := f.runAgents()
				go f.upgradeWith(func() {
					f.cluster.Sleep(10 * time.Minute)
					f.cluster.Edit(func(state sample.Cluster) {
						state.Node("worker-1").Spec.Unschedulable = true
						state.AddPod("kube-system", "coredns-a", "worker-1").Status.Conditions = nil
					})
					f.cluster.Sleep(5 * time.Second)
					f.cluster.Edit(func(state sample.Cluster) {
						delete(state, snapshot.Ref{Kind: "Pod", Namespace: "kube-system", Name: "coredns-a"})
						state.Node("worker-1").Spec.Unschedulable = false
					})
					f.breakFor(a, &a.noDNS, outage)
				})

				f.Expect(f.run(verdict, oneHop)).To(haveCheck(dnsCheck, report.Status(verdict), "out for"))
			})
		})
	}
}

func TestAnOutageIsReadFromTheLogOfAnAgentThatHasRestarted(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		go f.upgradeWith(func() {
			a.change(func() { a.noLogs = true })
			f.breakFor(a, &a.noNetwork, 3*time.Minute)
			f.rebootAgent(a, time.Minute)
			a.change(func() { a.noLogs = false })
		})

		f.Expect(f.run(report.Failed, oneHop)).To(haveCheck(networkCheck, report.CheckFailed, "was out for 3m"))
	})
}

func TestAnOutageOutlivesTheAgentsAndTheirLogs(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		go f.upgradeWith(func() {
			f.breakFor(a, &a.noDNS, 3*time.Minute)
			a.change(func() { clear(a.pods) })
		})

		f.Expect(f.run(report.Failed, oneHop)).To(haveCheck(dnsCheck, report.CheckFailed, "was out for"))
	})
}

func TestAgentsWhoseLogsAreLostGiveNoPass(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		go f.upgradeWith(func() { a.change(func() { a.noLogs = true }) })

		f.Expect(f.run(report.Passed, oneHop)).To(haveCheck(dnsCheck, report.CheckSkipped, "could be sampled"))
	})
}

func TestAnOutageWhileTheRunIsStoppedIsReadWhenItResumes(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		go f.upgradeWith(func() {
			f.kill()
			f.breakFor(a, &a.noDNS, 10*time.Minute)
		})
		f.runOnly(oneHop)
		f.revive()
		time.Sleep(5 * time.Minute)

		f.Expect(f.run(report.Failed, oneHop)).To(haveCheck(dnsCheck, report.CheckFailed, "was out for 10m"))
	})
}

func TestDNSThatIsBrokenBeforeTheHopIsNotItsDoing(t *testing.T) {
	inMemory(t, func(f *fixture) {
		a := f.runAgents()
		a.change(func() { a.noDNS = true })
		go f.cluster.Upgrade()

		f.Expect(f.progressOf(report.Passed, oneHop)).
			To(ContainElement(HaveSuffix("waiting up to 30s for the agents to reach each other and DNS")))
		f.Expect(f.replay(f.folder(), asRecorded)).To(And(
			haveCheck(dnsCheck, report.CheckSkipped, "did not work before the hop: the agent on worker-0 resolved no name"),
			haveCheck(networkCheck, report.CheckPassed, ""),
		))
	})
}

func TestAWorkloadThatDoesNotAnswerIsAnnounced(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{ServicesDown: true})
		go f.cluster.Upgrade()

		lines := f.progressOf(report.Passed, oneHop)

		f.Expect(lines).To(ContainElement(HaveSuffix("waiting up to 2m0s for the workload's Service to answer")))
		f.expectNoLongSilence(lines)
	})
}

package suites

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// These name objects that addShop makes, in a step.
const (
	cart     = "apiVersion: apps/v1, kind: Deployment, namespace: shop, name: cart"
	settings = "apiVersion: v1, kind: ConfigMap, namespace: shop, name: settings"
	login    = "apiVersion: v1, kind: Secret, namespace: shop, name: login"
)

// declared gives a scenario of one hop, with a test of these phases.
func declared(phases string) string { return oneHop + declaredTest(phases) }

func declaredTest(phases string) string {
	return fmt.Sprintf("workloads: {skip: true}\ntests:\n- {name: %q, %s}\n", mine, phases)
}

func (f *fixture) addShop() {
	f.cluster.Edit(func(state sample.Cluster) {
		deployment := state.AddDeployment("shop", "cart", "worker-0", "worker-1")
		deployment.Labels = map[string]string{"app": "cart"}
		deployment.Generation, deployment.Status.ObservedGeneration = 1, 1
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "cart", Image: "cart:1"}}
		state.Add(&corev1.ConfigMap{ObjectMeta: sample.Meta("shop", "settings"), Data: map[string]string{"colour": "red"}})
		state.Add(&corev1.Secret{ObjectMeta: sample.Meta("shop", "login"), Data: map[string][]byte{"word": []byte("hunter2")}})
	})
}

func cartIn(state sample.Cluster) *appsv1.Deployment {
	return sample.Get[*appsv1.Deployment](state, "cart")
}

func (f *fixture) scaleCart(replicas int32) {
	f.cluster.Edit(func(state sample.Cluster) {
		cartIn(state).Spec.Replicas = &replicas
		cartIn(state).Generation++
	})
}

func TestAChangeThatTheHopLosesFailsWithADiffAndTheObjects(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go f.upgradeWith(func() { f.scaleCart(2) })

		result := f.run(report.Failed, declared(`
  setup: [{patch: {`+cart+`, merge: {spec: {replicas: 3}}}}],
  after: [{assert: {`+cart+`, expression: self.spec == oldSelf.spec}}]`))

		f.Expect(result).To(And(blame("Deployment/shop/cart"),
			haveCheck(mine, report.CheckFailed, "- spec.replicas: 3\n+ spec.replicas: 2")))
		f.Expect(result.Causes[0].Commands).To(ConsistOf("oc get deployments.apps/cart -o yaml -n shop"))
		saved := f.folder(runfolder.MustGather, runfolder.TestObjects, "1-hop-1-*", "after-0-oldSelf.yaml")
		files, _ := filepath.Glob(saved)
		f.Expect(files).To(HaveLen(1))
		f.Expect(os.ReadFile(files[0])).To(ContainSubstring("replicas: 3"))
		gathered, err := snapshot.ReadCapture(f.ctx, nil, f.folder(runfolder.MustGather))
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(gathered.Damage()).To(BeEmpty())
		f.Expect(*snapshot.Get[*appsv1.Deployment](gathered, "shop", "cart").Spec.Replicas).To(BeEquivalentTo(2))
	})
}

func TestWhatEachStepComesTo(t *testing.T) {
	const deployments = "apiVersion: apps/v1, kind: Deployment, namespace: shop"
	type outcome struct {
		verdict report.Verdict
		status  report.Status
	}
	passes, fails := outcome{report.Passed, report.CheckPassed}, outcome{report.Failed, report.CheckFailed}
	noAnswer := outcome{report.Error, report.CheckFailed}
	for name, c := range map[string]struct {
		phases string
		// midway runs when half of the hop is done.
		midway func(f *fixture)
		outcome
		message string
	}{
		"an assertion that holds": {
			`after: [{assert: {` + cart + `, expression: "self.spec == oldSelf.spec && version != oldVersion"}}]`, nil, passes, "",
		},
		"a wrong value": {
			`after: [{assert: {` + cart + `, expression: self.spec.replicas == 3}}]`, nil, fails, "self.spec.replicas is 2",
		},
		"a field that is not set": {
			`after: [{assert: {` + cart + `, expression: self.spec.paused}}]`, nil, fails, "self.spec.paused is not set",
		},
		"a missing object": {
			`after: [{assert: {` + deployments + `, name: till, expression: "true"}}]`, nil, fails, "shop/till: does not exist",
		},
		"an empty selection": {
			`after: [{assert: {` + deployments + `, selector: a=b, expression: "true"}}]`, nil, fails, "matches no Deployment",
		},
		"one that may be empty": {
			`after: [{assert: {` + deployments + `, selector: a=b, allowNone: true, expression: "false"}}]`, nil, passes, "",
		},
		"an object that is there": {`after: [{assert: {` + cart + `, absent: true}}]`, nil, fails, "exists, and must not"},
		"an object that is deleted": {
			`before: [{delete: {` + cart + `}}], after: [{assert: {` + cart + `, absent: true}}]`, nil, passes, "",
		},
		"a selected object that is gone": {
			`after: [{assert: {` + deployments + `, selector: app=cart, allowNone: true, expression: self.spec == oldSelf.spec}}]`,
			func(f *fixture) {
				f.cluster.Edit(func(state sample.Cluster) { delete(state, snapshot.RefTo(cartIn(state))) })
			},
			fails, "was there before the hop, and is gone",
		},
		"no oldSelf to remember": {
			`after: [{assert: {` + deployments + `, name: till, expression: self == oldSelf}}]`, nil, noAnswer, "could not be set up",
		},
		"a patch of nothing": {`setup: [{patch: {` + deployments + `, name: till, merge: {a: b}}}]`, nil, noAnswer, "does not exist"},
		"a JSON patch that does not apply": {
			`after: [{patch: {` + cart + `, json: [{op: remove, path: /spec/paused}]}}]`, nil, fails, "the patch was refused",
		},
		"a manifest in the test's namespace": {
			`setup: [{apply: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: own}, data: {a: b}}]}}],
  after: [{assert: {apiVersion: v1, kind: ConfigMap, name: own, expression: "self.data.a == 'b' && self.metadata.namespace.startsWith('e2e-')"}}]`,
			nil, passes, "",
		},
		"a wait that is met": {
			`during: [{wait: {` + cart + `, expression: self.spec.replicas == 5}}]`, func(f *fixture) { f.scaleCart(5) }, passes, "",
		},
		"a wait past its timeout": {
			`after: [{wait: {` + cart + `, expression: self.spec.replicas == 5, timeout: 90s}}]`,
			nil, fails, "after 1m30s, self.spec.replicas == 5",
		},
		"a wait that outlasts the hop": {
			`during: [{wait: {` + cart + `, expression: self.spec.replicas == 5}}]`, nil, fails, "self.spec.replicas is 2",
		},
		"a kind that the hop does not bring": {
			`after: [{wait: {apiVersion: a.io/v1, kind: New, name: a, expression: "true", timeout: 5s}}]`,
			nil, fails, "does not serve kind New",
		},
		"half of the operators": {
			`during: [{when: {operators: 50}}, {assert: {apiVersion: config.openshift.io/v1, kind: ClusterOperator, name: monitoring,
    expression: "self.status.versions[0].version == version"}}, {assert: {apiVersion: config.openshift.io/v1, kind: ClusterOperator, name: dns,
    expression: "self.status.versions[0].version == oldVersion"}}]`, nil, passes, "",
		},
		"a drain and then a reboot": {
			`during: [{when: {node: draining}}, {assert: {apiVersion: v1, kind: Node, name: master-0, expression: self.spec.unschedulable}},
    {when: {node: rebooting}}, {assert: {apiVersion: v1, kind: Node, name: master-0, expression: "self.status.conditions[0].status != 'True'"}}]`,
			nil, passes, "",
		},
		"an always that holds beside later steps": {
			`during: [{always: {` + cart + `, expression: self.spec.replicas >= 2}}, {when: {operators: 20}}, {patch: {` +
				cart + `, merge: {spec: {replicas: 4}}}}],
  after: [{assert: {` + cart + `, expression: self.spec.replicas == 4}}]`, nil, passes, "",
		},
		"an always that is broken for an instant": {
			`during: [{always: {` + cart + `, expression: self.spec.replicas >= 2}}]`,
			func(f *fixture) {
				f.scaleCart(1)
				f.scaleCart(2)
			},
			fails, "self.spec.replicas is 1",
		},
		"an always whose object goes": {
			`during: [{always: {` + settings + `, expression: "true"}}]`,
			func(f *fixture) {
				f.cluster.Edit(func(state sample.Cluster) {
					delete(state, snapshot.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "settings"})
				})
			},
			fails, "does not exist",
		},
		"an always that is broken behind a dead connection": {
			`during: [{always: {` + cart + `, expression: self.spec.replicas >= 2}}]`,
			func(f *fixture) {
				f.cluster.DropConnections()
				f.scaleCart(1)
				f.scaleCart(2)
			},
			fails, "self.spec.replicas is 1",
		},
		"an always through a long outage with no change": {
			`during: [{always: {` + cart + `, expression: self.spec.replicas >= 2}}]`, restartFor(5*time.Minute, 0), passes, "",
		},
		"an always through a short outage with a change": {
			`during: [{always: {` + cart + `, expression: self.spec.replicas >= 2}}]`,
			restartFor(20*time.Second, 3), passes, "could not watch its objects for up to 20",
		},
		"an always that could not see": {
			`during: [{always: {` + cart + `, expression: self.spec.replicas >= 2}}]`,
			restartFor(5*time.Minute, 3), noAnswer, "could not see Deployment/shop/cart for 5m",
		},
		"an always that may not look": {
			`during: [{always: {` + settings + `, expression: "true"}}]`,
			func(f *fixture) { f.cluster.Break(scripted.Faults{Forbidden: []string{"ConfigMap"}}) },
			noAnswer, "could not see ConfigMap/shop/settings",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.addShop()
				go f.upgradeWith(func() {
					if c.midway != nil {
						c.midway(f)
					}
				})

				f.Expect(f.runTolerant(c.verdict, declared(c.phases))).To(haveCheck(mine, c.status, c.message))
			})
		})
	}
}

// runTolerant lets the API server be away for as long as a script likes, and does not replay.
func (f *fixture) runTolerant(verdict report.Verdict, text string) report.Result {
	f.t.Helper()
	result := f.runOnly(text + "disruption: {api: {skip: true}}\n").Result
	f.Expect(result.Verdict).To(Equal(verdict), "%s\n%v", result.Reason, result.Causes)
	return result
}

// restartFor has the API server forget its history while it is away. Unless replicas is 0, the cart is scaled meanwhile.
func restartFor(span time.Duration, replicas int32) func(*fixture) {
	return func(f *fixture) {
		f.cluster.Break(scripted.Faults{Unreachable: true})
		f.cluster.Sleep(span)
		if replicas > 0 {
			f.scaleCart(replicas)
		}
		f.cluster.Forget()
		f.cluster.Break(scripted.Faults{})
	}
}

func TestAPointThatNeverComesIsNoPass(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go func() {
			f.cluster.Accept()
			f.cluster.UpdateOperators()
			f.cluster.UpdatePools()
			// Two changes in one step come by two watches, in either order.
			f.cluster.Step(scripted.MarkCompleted)
			f.cluster.UpdateOperators("machine-config")
		}()

		result := f.run(report.Error, declared(`during: [{when: {operators: 90}}, {delete: {`+cart+`}}]`))

		f.Expect(result).To(haveCheck(mine, report.CheckFailed, "step never matched"))
		f.Expect(f.writesTo("Deployment")).To(BeEmpty())
	})
}

func TestAWriteOutlastsAnOutageAndALostAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go f.upgradeWith(func() {
			f.scaleCart(3)
			f.cluster.Break(scripted.Faults{Unreachable: true})
			f.cluster.Sleep(12 * time.Minute)
			f.cluster.Break(scripted.Faults{LosesAnswerTo: snapshot.Ref{Kind: "Deployment", Namespace: "shop", Name: "cart"}})
		})

		f.runTolerant(report.Passed, declared(`
  during: [{wait: {`+cart+`, expression: self.spec.replicas == 3}},
    {patch: {`+cart+`, json: [{op: add, path: /spec/template/spec/containers/-, value: {name: more, resources: {}}}]}}],
  after: [{assert: {`+cart+`, expression: size(self.spec.template.spec.containers) == 2}}]`))

		f.Expect(cartIn(f.state()).Spec.Template.Spec.Containers).To(HaveLen(1))
	})
}

func TestAKindThatIsNotServedEndsTheRunBeforeTheHop(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"in setup": {
			declared(`setup: [{apply: {manifests: [{apiVersion: v1, kind: ConfigMapp, metadata: {name: a}}]}}]`),
			`step setup[0]: the cluster does not serve kind ConfigMapp in v1; did you mean "ConfigMap"?`,
		},
		"after the hop": {
			declared(`after: [{assert: {apiVersion: apps/v2, kind: Deployment, name: a, absent: true}}]`),
			"step after[0]: the cluster does not serve kind Deployment in apps/v2; it has that kind in apps/v1",
		},
		"among the workloads": {
			oneHop + "workloads: {manifests: [{apiVersion: shop.io/v1, kind: Till, metadata: {name: a}}]}",
			"workloads.manifests[0]: the cluster does not serve kind Till in shop.io/v1; check both in `oc api-resources`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				outcome := f.runOnly(c.text)

				f.Expect(outcome.BadInput).To(BeTrue())
				f.Expect(outcome.Result.Reason).To(ContainSubstring(c.want))
				f.Expect(outcome.Result.Seconds).To(BeNumerically("<", 70), "at most the settle period")
				f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
			})
		})
	}
}

func TestOldSelfIsTakenAfterEveryTestsBefore(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go func() {
			f.cluster.Upgrade()
			f.cluster.Upgrade()
		}()

		result := f.run(report.Passed, twoHops+declaredTest(`after: [{assert: {`+cart+`, expression: self.spec == oldSelf.spec}}]`)+
			`- {name: other, hops: 2, before: [{patch: {`+cart+`, merge: {spec: {replicas: 7}}}}]}`)

		f.Expect(result).To(And(haveCheck(mine+" [hop 2]", report.CheckPassed, ""), haveCheck("other [hop 2]", report.CheckPassed, "")))
		f.Expect(result.Checks).NotTo(ContainElement(HaveField("Name", "other")))
	})
}

func TestASecretThatATestReadsOrWritesReachesNoFile(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go f.upgradeWith(func() {
			f.cluster.Edit(func(state sample.Cluster) {
				sample.Get[*corev1.Secret](state, "login").Data["other"] = []byte("hunter4")
			})
		})
		f.options.Keep = true

		result := f.run(report.Failed, declared(`
  setup: [{patch: {`+login+`, merge: {stringData: {word: hunter3}}}}],
  after: [{assert: {`+login+`, expression: self.data == oldSelf.data}}]`))

		f.Expect(result).To(haveCheck(mine, report.CheckFailed, `+ data.other: "xxxxx"`))
		f.Expect(f.filesWith("memory-")).To(ConsistOf(runfolder.TestMemory))
		f.Expect(f.filesWith("hunter")).To(BeEmpty())
		f.Expect(f.filesWith(base64.StdEncoding.EncodeToString([]byte("hunter")))).To(BeEmpty())
	})
}

func TestStepsThatTheOptionsDoNotAllowAreRefused(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.Expect(f.runOnly(declared(`after: [{run: ["true"]}]`)).Result.Reason).To(ContainSubstring("allow that with --allow-run"))
		f.options.Tests = []Test{{Name: mine, After: failing}}
		f.Expect(f.runOnly(declared(`after: [{delete: {` + cart + `}}]`)).Result.Reason).To(ContainSubstring("both have a test named"))
		f.options.Observe = true
		f.Expect(f.runOnly(declared(`after: [{delete: {` + cart + `}}]`)).Result.Reason).To(ContainSubstring("--observe changes nothing"))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestAProgramThatCannotStartIsRefusedBeforeTheHop(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.AllowRun = true
		f.write("check.sh", "#!/bin/sh\n")

		f.Expect(f.runOnly(declared(`after: [{run: [./check.sh]}]`)).Result.Reason).To(ContainSubstring("make the file executable"))
		f.Expect(f.runOnly(declared(`after: [{run: [oc get pods]}]`)).Result.Reason).To(ContainSubstring("no shell reads it"))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestARunStep(t *testing.T) {
	const script = "#!/bin/sh\ngrep -q \"namespace: " +
		"$NAMESPACE\" \"$KUBECONFIG\" && echo \"$HOPCHECK_TO:$1\"\necho token=hunter2 >&2\nexit $2\n"
	for name, c := range map[string]struct {
		step    string
		verdict report.Verdict
		want    string
	}{
		"that succeeds": {`{command: [./check.sh, "a b", 0], expression: 'self.stdout == version + ":a b\n"'}`, report.Passed, ""},
		"that may fail": {`{command: [./check.sh, a, 3], expression: self.exitCode == 3}`, report.Passed, ""},
		"that fails": {
			`{command: [./check.sh, a, 3], expression: "true"}`, report.Failed,
			"exited with code 3; stdout: " + sample.NextVersion + ":a; stderr: token=xxxxx",
		},
		"that says a word": {
			`{command: [./check.sh, a, 0], expression: self.stdout == ''}`, report.Failed, "self.stdout == '' does not hold",
		},
		"that is broken": {`[./empty.sh]`, report.Error, "start ./empty.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.Expect(os.Chmod(f.write("check.sh", script), 0o700)).To(Succeed())
				f.Expect(os.Chmod(f.write("empty.sh", ""), 0o700)).To(Succeed())
				f.options.AllowRun = true
				go f.cluster.Upgrade()

				result := f.runTolerant(c.verdict, declared(`after: [{run: `+c.step+`}]`))

				f.Expect(result).To(haveNote("whatever the commands of test"))
				f.Expect(result.Checks).To(ContainElement(And(HaveField("Name", mine), HaveField("Message", ContainSubstring(c.want)))))
			})
		})
	}
}

func TestACommandThatNeverRanLeavesNoNote(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.AllowRun = true
		go f.cluster.Upgrade()

		result := f.runTolerant(report.Failed, declared(`after: [{assert: {`+cart+`, expression: "false"}}, {run: {command: [ls]}}]`))

		f.Expect(result).NotTo(haveNote("whatever the commands of test"))
	})
}

func TestADryRunListsATestsChangesAndWhatTheyNeed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.deny("secrets")

		plan := f.planned(report.Failed, declared(`
  setup: [{patch: {`+cart+
			`, merge: {spec: {replicas: 3}}}}, {apply: {manifests: [{apiVersion: a.io/v1, kind: Till, metadata: {name: a}}]}}],
  after: [{assert: {`+login+`, expression: "true"}}, {exec: {name: web, command: [ls]}}]`))

		f.Expect(changesOf(plan)).To(ContainElements(
			HavePrefix("start: patch Deployment/shop/cart, for test"), HavePrefix("hop 1: run ls in Pod/(the test's namespace)/web")))
		f.Expect(changesOf(plan)).To(ContainElement(HavePrefix("end: put back the objects that test")))
		f.Expect(changesOf(plan)).NotTo(ContainElement(ContainSubstring("login")))
		f.Expect(plan.MissingPermissions).To(ContainElement(And(HaveField("Resource", "secrets"), HaveField("Name", "login"))))
		f.Expect(plan.Problems).To(ConsistOf(ContainSubstring("does not serve kind Till")))
	})
}

package suites

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// changesOfEachSort patches, merges into, creates and deletes.
const changesOfEachSort = `setup: [
    {patch: {` + cart + `, merge: {metadata: {annotations: {a: b}}, spec: {replicas: 3}}}},
    {patch: {` + cart + `, merge: {spec: {replicas: 4}}}},
    {patch: {` + login + `, merge: {stringData: {word: other}}}},
    {apply: {manifests: [
      {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings, resourceVersion: "1", uid: elsewhere}, data: {size: big}},
      {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: new}}]}}]`

func (f *fixture) expectShopAsItWas() {
	f.t.Helper()
	state := f.state()
	f.Expect(*cartIn(state).Spec.Replicas).To(BeEquivalentTo(2))
	f.Expect(cartIn(state).Annotations).To(BeEmpty())
	f.Expect(sample.Get[*corev1.Secret](state, "login").Data).To(HaveKeyWithValue("word", []byte("hunter2")))
	f.Expect(sample.Get[*corev1.ConfigMap](state, "settings").Data).To(Equal(map[string]string{"colour": "red"}))
	f.Expect(state).NotTo(HaveKey(snapshot.Ref{Kind: "Service", Namespace: "shop", Name: "new"}))
	f.Expect(state).NotTo(HaveKey(HaveField("Name", HavePrefix("e2e-"))))
	f.Expect(f.folder(runfolder.TestMemory)).NotTo(BeAnExistingFile())
}

func TestWhatATestChangedIsPutBack(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go f.cluster.Upgrade()

		result := f.run(report.Failed, declared(changesOfEachSort+`,
  after: [{assert: {`+settings+`, expression: "self.data == {'colour': 'red', 'size': 'big'}"}}, {assert: {`+cart+
			`, expression: "false"}}]`))

		f.Expect(result).To(And(blame("Deployment/shop/cart"), Not(haveNote("shop"))))
		f.expectShopAsItWas()
	})
}

func TestWhatCannotBePutBackIsNamed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go f.upgradeWith(func() {
			f.cluster.Edit(func(state sample.Cluster) { cartIn(state).Spec.Template.Spec.Containers[0].Image = "cart:2" })
		})

		result := f.run(report.Passed, declared(`setup: [
    {patch: {`+cart+`, strategic: {spec: {replicas: 3, template: {spec: {containers: [{name: cart, workingDir: /tmp}]}}}}}},
    {delete: {`+settings+`}}],
  after: [{apply: {manifests: [{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {name: idle}}]}}]`))

		f.Expect(result).To(And(
			haveNote("Deployment/shop/cart was changed by test "+`"`+mine+
				`"; something else has changed spec.template.spec.containers since`),
			haveNote("ConfigMap/shop/settings was deleted by test "+`"`+mine+`"; it has been created again from a copy`),
			haveNote("MachineConfigPool/idle was created"),
		))
		state := f.state()
		f.Expect(*cartIn(state).Spec.Replicas).To(BeEquivalentTo(2))
		f.Expect(cartIn(state).Spec.Template.Spec.Containers).To(ConsistOf(HaveField("Image", "cart:2")))
		f.Expect(sample.Get[*corev1.ConfigMap](state, "settings").Data).To(HaveKey("colour"))
	})
}

func TestKeepLeavesAFailedRunAsItIs(t *testing.T) {
	for expression, verdict := range map[string]report.Verdict{"true": report.Passed, "false": report.Failed} {
		t.Run(string(verdict), func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.addShop()
				f.options.Keep = true
				go f.cluster.Upgrade()

				result := f.run(verdict, oneHop+`tests: [{name: mine, `+changesOfEachSort+`,
  after: [{assert: {`+cart+`, expression: "`+expression+`"}}],
  teardown: [{patch: {`+cart+`, merge: {spec: {replicas: 9}}}}]}]`)

				if verdict == report.Passed {
					f.expectShopAsItWas()
					return
				}
				f.Expect(*cartIn(f.state()).Spec.Replicas).To(BeEquivalentTo(4))
				f.Expect(f.cluster.Writes()).NotTo(ContainElement(HavePrefix("DELETE Namespace")))
				f.Expect(result).To(And(haveNote("left on the cluster: Service/shop/new was created"),
					haveNote("left on the cluster: the workloads are in")))
			})
		})
	}
}

func TestATestSurvivesAResume(t *testing.T) {
	const phases = changesOfEachSort + `,
  during: [{always: {` + cart + `, expression: self.spec.replicas >= 3}},
    {when: {operators: 0}}, {patch: {` + settings + `, json: [{op: test, path: /data/size, value: big}, {op: remove, path: /data/size}]}}],
  after: [{assert: {` + login + `, expression: self.data == oldSelf.data}}, {assert: {` +
		cart + `, expression: self.spec == oldSelf.spec}}]`
	for name, c := range map[string]struct {
		signal bool
		// meanwhile runs while hopcheck does not.
		meanwhile func(f *fixture)
		verdict   report.Verdict
		status    report.Status
		message   string
	}{
		"after a kill":   {false, func(*fixture) {}, report.Passed, report.CheckPassed, ""},
		"after a signal": {true, func(*fixture) {}, report.Passed, report.CheckPassed, ""},
		"and has oldSelf": {
			false, func(f *fixture) { f.scaleCart(5) }, report.Failed, report.CheckFailed, "- spec.replicas: 4\n+ spec.replicas: 5",
		},
		"and sees what an always had missed": {
			false,
			func(f *fixture) {
				f.scaleCart(1)
				f.scaleCart(4)
			},
			report.Failed, report.CheckFailed, "self.spec.replicas is 1",
		},
		"and does not pass on what is forgotten": {
			false,
			func(f *fixture) {
				f.scaleCart(1)
				f.scaleCart(4)
				f.cluster.Forget()
			},
			report.Passed, report.CheckSkipped, "did not see Deployment/shop/cart for all of the hop",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.addShop()
				if c.signal {
					go f.upgradeWith(f.interrupt)
					f.Expect(f.runOnly(declared(phases)).Result).
						To(And(haveNote("so that --resume can continue"), haveNote("Service/shop/new was created")))
					f.ctx, f.options.Resume = f.t.Context(), true
				} else {
					go f.upgradeWith(f.kill)
					f.runOnly(declared(phases))
					f.revive()
				}
				c.meanwhile(f)
				time.Sleep(3 * time.Minute)

				result := f.runTolerant(c.verdict, declared(phases))

				f.Expect(result).To(And(haveCheck(mine, c.status, c.message), HaveField("Partial", c.status == report.CheckSkipped)))
				if *cartIn(f.state()).Spec.Replicas != 5 {
					f.expectShopAsItWas()
				}
			})
		})
	}
}

func TestAFailureBesideTheHopSurvivesAKill(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		text := declared(`during: [{assert: {` + cart + `, expression: self.spec.replicas == 5}}]`)
		go f.upgradeWith(f.kill)
		f.runOnly(text)
		f.revive()
		f.scaleCart(5)

		f.Expect(f.runTolerant(report.Failed, text)).To(haveCheck(mine, report.CheckFailed, "self.spec.replicas is 2"))
	})
}

func TestAWorkloadsManifestIsMergedIntoAnObjectThatExists(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		go f.cluster.Upgrade()

		f.run(report.Passed, oneHop+`workloads:
  manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings}, data: {colour: blue}}]
  assertions: [{`+settings+`, expression: self.data.colour == 'blue'}]`)

		f.expectShopAsItWas()
	})
}

package cli

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
)

const tillManifests = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tills.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Till, plural: tills}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
---
{apiVersion: shop.example.com/v1, kind: Till, metadata: {name: front}, size: 1}
`

const everyStep = `apiVersion: hopcheck/v1
path: [4.17.5]
requires: {topology: compact, proxy: false, encryptEtcd: false, fips: false, platform: None, bornBefore: 4.17, operators: etcd}
workloads:
  skip: true
  manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}, data: {colour: blue}}]
  assertions: [{apiVersion: v1, kind: ConfigMap, namespace: default, name: settings, expression: self.data.colour == "blue"}]
tests:
- name: every step
  setup:
  - apply: till.yaml
  - patch: {apiVersion: v1, kind: Node, selector: {}, limit: 1, merge: {metadata: {labels: {rack: a}}}}
  - patch: {apiVersion: v1, kind: Service, namespace: default, name: web, strategic: {spec: {ports: [{name: more, port: 81}]}}}
  - patch: {apiVersion: v1, kind: Secret, namespace: default, name: login, merge: {stringData: {word: hunter3}}}
  during:
  - always: {apiVersion: shop.example.com/v1, kind: Till, name: front, expression: self.size >= oldSelf.size}
  - always: {apiVersion: v1, kind: Node, selector: rack=a, expression: self.metadata.labels.rack == "a"}
  - when: {operators: 20}
  - patch: {apiVersion: shop.example.com/v1, kind: Till, name: front, json: [{op: replace, path: /size, value: 2}]}
  - when: {node: draining}
  - when: {node: rebooting}
  after:
  - assert: {apiVersion: v1, kind: Secret, namespace: default, name: login, expression: self.data == oldSelf.data}
  - run: {command: [oc, get, till, front, -o, "jsonpath={.size}"], expression: self.stdout == "2"}
  - delete: {apiVersion: shop.example.com/v1, kind: Till, name: front}
  - assert: {apiVersion: shop.example.com/v1, kind: Till, selector: {}, allNamespaces: true, absent: true}
- name: sees the nodes go down
  during:
  - always: {apiVersion: v1, kind: Node, selector: {}, expression: "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"}
- name: needs containers
  after:
  - exec: {name: web, command: [ls]}
`

// The scripted cluster has no validation, defaulting, CRDs or restarts of its own.
func TestAScenariosStepsOnARealAPIServer(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology compact")
	u.oc("create configmap settings --from-literal colour=red")
	u.oc("create secret generic login --from-literal word=hunter2")
	u.oc("create service clusterip web --tcp 80")
	state := func() string {
		return u.oc("get configmap/settings secret/login service/web -o",
			"jsonpath={range .items[*]}{.data}{.spec}{.metadata.labels}{end}") +
			u.oc("get nodes -l rack -o name")
	}
	before := state()
	u.write("till.yaml", tillManifests)
	run := "run --allow-run --kubeconfig " + u.kubeconfig + " "

	stdout, _ := u.hopcheck(2, run+u.write("typo.yaml", `apiVersion: hopcheck/v1
path: [4.17.5]
workloads: {skip: true}
tests: [{name: typo, setup: [{apply: {manifests: [{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {prots: []}}]}}]}]`))
	u.Expect(stdout).To(ContainSubstring(`unknown field "spec.prots"`))

	stdout, _ = u.hopcheck(1, u.killAt("goes on: 20%", run+u.write("steps.yaml", everyStep)))

	result := u.result("steps")
	u.Expect(result.Checks).To(ContainElements(
		check("every step", report.CheckPassed, ""),
		check("Assertion 1 holds", report.CheckPassed, ""),
		check("sees the nodes go down", report.CheckFailed, "Ready=Unknown"),
		check("needs containers", report.CheckSkipped, "no container runs"),
	))
	u.Expect(stdout).To(ContainSubstring("see: oc get nodes/master-"))
	u.Expect(result.Notes).NotTo(ContainElement(ContainSubstring("left on the cluster: S")))
	u.Expect(state()).To(Equal(before))
	u.Eventually(func() string { return u.oc("get crd -o name") }, patience).ShouldNot(ContainSubstring("tills"))
}

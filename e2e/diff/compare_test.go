package diff

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// object gives one line of YAML. Fields are those beside the metadata, in flow style.
func object(apiVersion, kind, metadata, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, %s}", apiVersion, kind, metadata, fields)
}

func config(kind, fields string) string {
	return object("config.openshift.io/v1", kind, "name: cluster", fields)
}

func version(number string) string {
	return object("config.openshift.io/v1", "ClusterVersion", "name: version", "status: {desired: {version: "+number+"}}")
}

func deployment(pod string) string {
	return object("apps/v1", "Deployment", "name: router, namespace: openshift-ingress", "spec: {template: "+pod+"}")
}

func node(name, address, kubelet string) string {
	status := fmt.Sprintf("status: {addresses: [{address: %s}], nodeInfo: {kubeletVersion: %s}}", address, kubelet)
	return object("v1", "Node", "name: "+name, status)
}

func list(objects ...string) string {
	return "apiVersion: v1\nkind: List\nitems:\n- " + strings.Join(objects, "\n- ") + "\n"
}

func read(t *testing.T, dump string) *Cluster {
	t.Helper()
	cluster, err := ReadCapture(t.Context(), strings.NewReader(dump), "-")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return cluster
}

func lines(differences []Difference) (found []string) {
	for _, d := range differences {
		line := fmt.Sprintf("%s %s %s %s %s", d.Change, d.Object, d.Field, d.A, d.B)
		found = append(found, strings.Join(strings.Fields(line), " "))
	}
	return found
}

func TestWhatDiffers(t *testing.T) {
	crd := func(stored string) string {
		return object("apiextensions.k8s.io/v1", "CustomResourceDefinition",
			"name: demos.example.com", "status: {storedVersions: "+stored+"}")
	}
	csv := func(number string) string {
		return object("operators.coreos.com/v1alpha1",
			"ClusterServiceVersion", "namespace: shop, name: db.v"+number, "spec: {version: "+number+"}")
	}
	for name, c := range map[string]struct{ a, b, want string }{
		"a field of a kind that no type is known for": {
			config("Future", "spec: {mode: Old}"), config("Future", "spec: {mode: New}"),
			`changed Future/cluster spec.mode "Old" "New"`,
		},
		"a status that one side lacks altogether": {
			config("Network", "spec: {}"), config("Network", "status: {networkType: OVN}"),
			`added Network/cluster status.networkType "OVN"`,
		},
		"a field that is false": {
			config("Scheduler", "spec: {mastersSchedulable: false}"), config("Scheduler", "spec: {}"),
			"removed Scheduler/cluster spec.mastersSchedulable false",
		},
		"a value that becomes a list": {
			config("Future", "spec: {mode: a}"), config("Future", "spec: {mode: [a]}"),
			`changed Future/cluster spec.mode "a" ["a"]`,
		},
		"a stored version that is left over": {
			crd("[v1alpha1, v1]"), crd("[v1]"),
			`removed CustomResourceDefinition/demos.example.com status.storedVersions[] "v1alpha1"`,
		},
		"an operator's version": {
			csv("1.0.0"), csv("1.1.0"),
			`changed ClusterServiceVersion/shop/db spec.version "1.0.0" "1.1.0"`,
		},
		"a list's entry, by its name": {
			deployment("{spec: {containers: [{name: a, image: x}, {name: b, image: v1}]}}"),
			deployment("{spec: {containers: [{name: b, image: v2}, {name: a, image: x}]}}"),
			`changed Deployment/openshift-ingress/router spec.template.spec.containers[b].image "v1" "v2"`,
		},
		"a label with no value": {
			deployment("{metadata: {labels: {old: ''}}}"), deployment("{metadata: {}, spec: {}}"),
			`removed Deployment/openshift-ingress/router spec.template {"metadata":{"labels":{"old":""}}}`,
		},
		"a long word at the end of a name": {
			deployment("{spec: {secretName: a-configuration}}"), deployment("{spec: {secretName: a-authenticator}}"),
			`changed Deployment/openshift-ingress/router spec.template.spec.secretName "a-configuration" "a-authenticator"`,
		},
		"the nodes' kubelets": {
			node("a", "10.0.0.1", "v1.29.4"), node("b", "10.0.0.2", "v1.30.3"),
			`changed Node/(workers) nodeInfo.kubeletVersion "v1.29.4" "v1.30.3"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := Compare(read(t, c.a), read(t, c.b))

			NewWithT(t).Expect(result).
				To(And(HaveField("Verdict", Different), HaveField("Differences", WithTransform(lines, ConsistOf(c.want)))))
		})
	}
}

func TestNoiseIsLeftOut(t *testing.T) {
	// Each pair of values is as two clusters of one release have them.
	pairs := map[string][2]string{
		"$infrastructure": {"prod-x7k2p", "ci-ln-99abc"},
		"$domain":         {"prod.example.com", "ci.example.org"},
		"$node":           {"ip-10-0-1-7.ec2.internal", "ip-10-0-9-113.ec2.internal"},
		"$address":        {"10.0.1.7", "10.0.9.113"},
		"$uid":            {"da0a3c12-d07e-4f99-a694-0500d4ad576c", "11111111-2222-4333-8444-555555555555"},
		"$time":           {"2024-01-01T00:00:00Z", "2025-06-06T06:06:06Z"},
		"$number":         {"7", "21918"},
		"$hash":           {strings.Repeat("a1", 16), strings.Repeat("b2", 16)},
		"$base32":         {"4rrjipmdako03", "cipqs6ec23e6s"},
		"$letters":        {"qwhxkzpbnvjrmtdlcsgfyaeu", "plmoknijbuhvygctfxrdzeswaq"},
		"$order":          {"a, b", "b, a"},
		"$empty":          {"{}", "null"},
		"$private":        {"xxxxxxxxx", "us-east-1"},
	}
	template := list(
		config("Infrastructure",
			"status: {infrastructureName: $infrastructure, apiServerURL: 'https://api.$domain:6443', region: $private}"),
		config("Ingress", "spec: {domain: apps.$domain, loadBalancer: "+
			"$empty, ciphers: [$order], bucket: $infrastructure-registry-$letters}"),
		object("config.openshift.io/v1", "ClusterVersion",
			"name: version, uid: $uid, resourceVersion: '$number', creationTimestamp: '$time'",
			"spec: {clusterID: $uid}, status: {observedGeneration: "+
				"$number, history: [{version: 4.1.$number}], desired: {version: 4.5.40}}"),
		object("operator.openshift.io/v1", "Etcd", "name: cluster", "spec: {urls: ['https://$address:2379'], caBundle: $base32}, status: {"+
			"nodeStatuses: [{nodeName: $node, currentRevision: $number}], conditions: [{type: Up, status: 'True', message: since $time}]}"),
		object("machineconfiguration.openshift.io/v1", "MachineConfig", "name: rendered-worker-$hash", "spec: {}"),
		object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "name: worker",
			"spec: {configuration: {name: rendered-worker-$hash}}"),
		object("apps/v1", "Deployment", "name: app-$number, namespace: shop", "spec: {replicas: $number}"),
		object("v1", "Namespace", "name: openshift-must-gather-$base32", "spec: {}"),
		node("$node", "$address", "v1.18.3"),
		deployment("{metadata: {annotations: {console.openshift.io/proxy-config-version: '$number'}}, spec: {"+
			"volumes: [{name: tls, secret: {secretName: grpc-tls-$base32}}, {name: audit, configMap: {name: audit-$number}}], "+
			"selector: {matchExpressions: [{key: example.com/hash, values: [$base32]}]}}}"),
	)
	var sides [2]*Cluster
	for i := range sides {
		dump := template
		for placeholder, values := range pairs {
			dump = strings.ReplaceAll(dump, placeholder, values[i])
		}
		sides[i] = read(t, dump)
	}

	result := Compare(sides[0], sides[1])

	NewWithT(t).Expect(lines(result.Differences)).To(BeEmpty())
	NewWithT(t).Expect(result).To(And(HaveField("Verdict", Same), HaveField("Compared", 7), HaveField("A.Installed", "4.1.7")))
}

func TestAStatusFieldThatOneSideLacksComesFirst(t *testing.T) {
	operator := func(name string) string {
		return object("config.openshift.io/v1", "ClusterOperator", "name: "+name, "spec: {}")
	}
	old := list(operator("dns"), operator("service-catalog"), config("APIServer", "spec: {audit: None}"),
		config("DNS", "spec: {zone: a}"), config("Network", "status: {mtu: 1400}"))
	fresh := list(operator("dns"), config("APIServer", "spec: {audit: Default}"),
		config("DNS", "spec: {}"), config("Network", "status: {mtu: 1500, type: OVN}"))

	NewWithT(t).Expect(lines(Compare(read(t, old), read(t, fresh)).Differences)).To(HaveExactElements(
		`added Network/cluster status.type "OVN"`,
		"changed Network/cluster status.mtu 1400 1500",
		`removed DNS/cluster spec.zone "a"`,
		`changed APIServer/cluster spec.audit "None" "Default"`,
		"removed ClusterOperator/service-catalog",
	))
}

func TestAnImageFollowsTheReleaseOnlyIfTheReleasesDiffer(t *testing.T) {
	g := NewWithT(t)
	at := func(release, image string) *Cluster {
		return read(t, list(version(release), deployment("{spec: {containers: [{name: router, image: "+image+"}]}}")))
	}

	g.Expect(Compare(at("4.16.1", "old"), at("4.16.2", "new")).Differences).To(HaveExactElements(
		HaveField("Area", Versions), HaveField("Area", Release)))
	g.Expect(Compare(at("4.16.2", "old"), at("4.16.2", "new")).Differences).To(HaveExactElements(HaveField("Area", Workloads)))
}

func TestWhatWasNotCollectedIsNeitherMissingNorTheSame(t *testing.T) {
	g := NewWithT(t)
	little := read(t, version("4.16.1"))

	result := Compare(little, read(t, list(version("4.16.1"), config("Proxy", "spec: {}"))))

	g.Expect(result).To(And(HaveField("Verdict", Unknown), HaveField("Differences", BeEmpty())))
	g.Expect(lines(result.Unconfirmed)).To(ConsistOf("added Proxy/cluster"))
	g.Expect(Compare(little, read(t, config("Proxy", "spec: {}"))).Reason).To(ContainSubstring("no object in common"))
}

func TestNoSecretIsInADifference(t *testing.T) {
	g := NewWithT(t)
	secretive := list(
		config("Proxy", "spec: {httpProxy: 'http://me:hunter2@proxy:3128', httpSecret: hunter2, arguments: {client-secret: [hunter2]}}"),
		deployment("{spec: {containers: [{name: a, args: [hunter2], env: [{name: X, value: hunter2}]}]}}"),
		object("machineconfiguration.openshift.io/v1", "MachineConfig", "name: pull", "spec: {config: {files: [hunter2]}}"),
	)
	bare := list(config("Proxy", "spec: {}"), deployment("{}"),
		object("machineconfiguration.openshift.io/v1", "MachineConfig", "name: pull", "spec: {}"))

	found := lines(Compare(read(t, secretive), read(t, bare)).Differences)

	g.Expect(found).To(And(HaveLen(4), HaveEach(Not(ContainSubstring("hunter2")))))
}

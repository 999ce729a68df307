package snapshot

import (
	"archive/tar"
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func tarOf(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	NewWithT(t).Expect([]error{writer.AddFS(tree(files)), writer.Close()}).To(HaveEach(Succeed()))
	return packed.String()
}

func object(apiVersion, kind, namespace, name string, day int) string {
	return fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"namespace": %q, "name": %q, "creationTimestamp": "2024-05-%02dT10:00:00Z"}, `+
		`"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`, apiVersion, kind, namespace, name, day)
}

func insightsOf(day int, nodes ...string) map[string]string {
	files := map[string]string{
		"config/version.json":                            object("config.openshift.io/v1", "ClusterVersion", "", "version", day),
		"config/clusteroperator/dns.json":                object("config.openshift.io/v1", "ClusterOperator", "", "dns", day),
		"config/pod/openshift-dns/" + nodes[0] + ".json": object("v1", "Pod", "openshift-dns", nodes[0], day),
	}
	for _, node := range nodes {
		files["config/node/"+node+".json"] = object("v1", "Node", "", node, day)
	}
	return files
}

func TestAnOlderSourceAddsNothingToACompleteList(t *testing.T) {
	old := gzipped(tarOf(t, insightsOf(1, "deleted", "kept")))
	gather := func(more map[string]string) map[string]string {
		more["mg/cluster-scoped-resources/config.openshift.io/clusterversions/version.yaml"] = object("config.openshift.io/v1", "ClusterVersion", "", "version", 2)
		more["mg/cluster-scoped-resources/config.openshift.io/clusteroperators/dns.yaml"] = operator("dns")
		more["mg/cluster-scoped-resources/core/nodes/kept.yaml"] = object("v1", "Node", "", "kept", 2)
		return more
	}
	for name, files := range map[string]map[string]string{
		"inside a must-gather": gather(map[string]string{"mg/insights-data/insights-1.tar.gz": old, "mg/insights-data/insights-2.tar.gz": old[:40]}),
		"beside one":           gather(map[string]string{"old.tar.gz": old}),
		"beside a newer one":   {"old.tar.gz": old, "new.tar": tarOf(t, insightsOf(2, "kept"))},
	} {
		s, g := readTree(t, files), NewWithT(t)
		g.Expect(All[*corev1.Node](s)).To(ConsistOf(HaveField("Name", "kept")), name)
		g.Expect(Get[*corev1.Pod](s, "openshift-dns", "deleted")).To(BeNil(), name)
		g.Expect(s.Damage()).To(BeEmpty(), name)
	}
}

func TestANewerLookAtOneObjectHidesNoOther(t *testing.T) {
	files := mustGather()
	files["inspect/cluster-scoped-resources/config.openshift.io/clusteroperators/dns.yaml"] = object("config.openshift.io/v1", "ClusterOperator", "", "dns", 9)

	NewWithT(t).Expect(names(readTree(t, files))).To(Equal([]string{"dns", "etcd"}))
}

func TestAHyperShiftDumpIsTwoClusters(t *testing.T) {
	g, dir, files := NewWithT(t), t.TempDir(), map[string]string{}
	for _, name := range []string{"blue", "green"} {
		files["namespaces/clusters/hypershift.openshift.io/hostedclusters/"+name+".yaml"] = fmt.Sprintf(
			"{apiVersion: hypershift.openshift.io/v1beta1, kind: HostedCluster, metadata: {namespace: clusters, name: %s}}", name)
		files["namespaces/clusters-"+name+"/pods/etcd/etcd.yaml"] = object("v1", "Pod", "clusters-"+name, "etcd", 1)
		files["hostedcluster-"+name+"/cluster-scoped-resources/core/nodes/"+name+".yaml"] = object("v1", "Node", "", name, 1)
	}
	files["cluster-scoped-resources/core/nodes/management.yaml"] = object("v1", "Node", "", "management", 1)
	g.Expect(os.CopyFS(dir+"/hostedcluster-green", tree(files))).To(Succeed())

	g.Expect(ReadCapture(t.Context(), nil, dir)).Error().To(MatchError(ContainSubstring("one of clusters/blue, clusters/green")))
	g.Expect(CaptureReader{HostedCluster: "red"}.Read(t.Context(), nil, dir)).Error().To(MatchError(ContainSubstring(`no HostedCluster "red"`)))
	for _, choice := range []string{"green", "clusters/green"} {
		s, err := CaptureReader{HostedCluster: choice}.Read(t.Context(), nil, dir)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(All[*corev1.Node](s)).To(ConsistOf(HaveField("Name", "green")))
		g.Expect(All[*corev1.Pod](s.Management())).To(ConsistOf(HaveField("Namespace", "clusters-green")))
		g.Expect(s.Hosted()).To(BeTrue())
	}
}

func TestArchivesOfEveryShape(t *testing.T) {
	g := NewWithT(t)
	whole := tarOf(t, map[string]string{"etcd.yaml": operator("etcd")})
	encoder, err := zstd.NewWriter(nil)
	g.Expect(err).NotTo(HaveOccurred())
	// Go has no writer for bzip2. This is a tar with the operator etcd.
	bzipped, err := hex.DecodeString("425a6839314159265359e4e52ad300007fdf84cc804005ff90080081806fefdf2a000108082000940d2694f4da9a8d34da6a" +
		"190d00d0785034500d01a000000017a3e330080f160401083636425b69820081807213c0d28e30bb689b04e5021c8c81c61a" +
		"77bc618f0aebb3df7ed6df9a0806ca6b734c266d71fd8d4af4ba226b136ca53f8c4746d5abadfa8f7187b9ec9203695d0a0b" +
		"aa66c5051d274b3f3e9c7222203f8bb9229c28487272956980")
	g.Expect(err).NotTo(HaveOccurred())
	for name, content := range map[string]string{"a.tar.zst": string(encoder.EncodeAll([]byte(whole), nil)), "a.tar.bz2": string(bzipped)} {
		g.Expect(names(readTree(t, map[string]string{name: content}))).To(Equal([]string{"etcd"}), name)
	}
	empty := tarOf(t, nil)
	s := readTree(t, map[string]string{"co.yaml": operator("dns"), "empty.tar": empty, "empty.tar.gz": gzipped(empty)})
	g.Expect(s.Damage()).To(BeEmpty())

	for problem, file := range map[string][2]string{
		"its end is missing":      {"cut.tar", whole[:len(whole)-1024]},
		"another archive follows": {"joined.tar", whole + whole},
		"7-Zip format is not":     {"a.7z", "7z\xbc\xaf\x27\x1c..."},
		"LZ4 format is not":       {"a.tar.lz4", "\x04\x22\x4d\x18..."},
	} {
		s := readTree(t, map[string]string{"co.yaml": operator("dns"), file[0]: file[1]})
		g.Expect(s.Damage()).To(ConsistOf(And(HaveField("Problem", ContainSubstring(problem)), HaveField("Matters", true))))
	}
}

func TestTextForPeopleIsNamedForWhatItIs(t *testing.T) {
	const described = "Name:         dns\nAnnotations:  last-applied:\n                {\"apiVersion\":\"v1\"}\n"
	for looksLike, text := range map[string]string{
		"`oc adm upgrade`":  "info: An upgrade is in progress. Working towards 4.17.5: 110 of 900 done\n\nUpstream is unset, so the default is used.\n",
		"like a log":        "I0501 10:00:00.000001       1 sync.go:12] Running sync\nE0501 10:00:01.000001       1 task.go:9] error running apply\n",
		"like prose":        "Hello team,\n\nour upgrade has been stuck since Monday. Symptom: the console is down.\nThanks\n",
		"like a web page":   "<!DOCTYPE html>\n<html><body>Log in</body></html>\n",
		"`describe` output": described,
	} {
		g := NewWithT(t)
		_, err := ReadCapture(t.Context(), strings.NewReader(text), "-")
		g.Expect(err).To(MatchError(And(ContainSubstring(looksLike), ContainSubstring("run `oc get"), Not(ContainSubstring("unedited")))))
		g.Expect(readTree(t, map[string]string{"co.yaml": operator("dns"), "nodes.txt": text}).Damage()).To(BeEmpty(), looksLike)
	}
}

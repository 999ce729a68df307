package snapshot

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func operator(name string) string {
	return `apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: ` + name + `
  creationTimestamp: "2024-05-01T10:00:00Z"
  annotations: {expires: "2034-05-01T10:00:00Z"}
`
}

func list(kind string, items ...string) string {
	text := "apiVersion: v1\nitems:\n"
	for _, item := range items {
		text += "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n"
	}
	return text + "kind: " + kind + "\n"
}

func asJSON(text string) string {
	data, _ := yaml.YAMLToJSON([]byte(text))
	return string(data)
}

func gzipped(data string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, data)
	writer.Close()
	return packed.String()
}

func names(s *Snapshot) (found []string) {
	for _, object := range All[*configv1.ClusterOperator](s) {
		found = append(found, object.Name)
	}
	return found
}

func TestDumpsAsPeopleSaveThem(t *testing.T) {
	clean := list("List", operator("dns"), operator("etcd"))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for form, text := range map[string]string{
		"list": clean, "JSON": asJSON(clean), "BOM": "\uFEFF" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": utf16, "gzip": gzipped(clean),
		"documents":         operator("dns") + "---\n" + operator("etcd"),
		"appended":          operator("dns") + operator("etcd"),
		"appended JSON":     asJSON(operator("dns")) + "\n" + asJSON(operator("etcd")),
		"prompt":            "[me@host ~]$ oc get co -o yaml\n" + clean + "[me@host ~]$ ",
		"prompt above JSON": "PS C:\\> oc get co -o json\n" + asJSON(clean),
		"root's prompt":     "# oc get co -o json\n" + asJSON(clean),
		"two prompts":       "$ oc get co dns -o yaml\n" + operator("dns") + "me@host:~$ oc get co etcd -o yaml\n" + operator("etcd"),
		"warning":           "Warning: v1 Endpoints is deprecated\n" + clean,
		"another zone":      strings.ReplaceAll(clean, `"2024-05-01T10:00:00Z"`, "2024-05-01T15:30:00+05:30"),
		"through Python":    strings.ReplaceAll(clean, `"2024-05-01T10:00:00Z"`, "2024-05-01 10:00:00+00:00"),
		"Markdown":          "```yaml\n" + clean + "```\n",
	} {
		g := NewWithT(t)
		s, err := ReadCapture(t.Context(), strings.NewReader(text), "-")
		g.Expect(err).NotTo(HaveOccurred(), form)
		g.Expect(names(s)).To(Equal([]string{"dns", "etcd"}), form)
		g.Expect(s.Damage()).To(BeEmpty(), form)
		g.Expect(s.Time()).To(BeTemporally("==", time.Date(2024, time.May, 1, 10, 0, 0, 0, time.UTC)), form)
		g.Expect([]Coverage{s.Coverage("ClusterOperator"), s.Coverage("Node")}).To(Equal([]Coverage{Partial, NotCaptured}))
	}
}

func tree(files map[string]string) fstest.MapFS {
	fs := fstest.MapFS{}
	for name, text := range files {
		fs[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fs
}

func readTree(t *testing.T, files map[string]string) *Snapshot {
	t.Helper()
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, tree(files))).To(Succeed())
	s, err := ReadCapture(t.Context(), nil, dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s
}

func mustGather() map[string]string {
	const root = "must-gather.local.1/image/"
	return map[string]string{
		root + "timestamp": "2024-05-01 14:00:00.1 +0200 CEST m=+0.5\n2024-05-01 12:01:00 +0000 UTC m=+60.5\n",
		root + "cluster-scoped-resources/config.openshift.io/clusteroperators.yaml":       list("ClusterOperatorList", operator("dns"), operator("etcd")),
		root + "cluster-scoped-resources/config.openshift.io/clusteroperators/dns.yaml":   operator("dns"),
		root + "cluster-scoped-resources/config.openshift.io/clusteroperators/._dns.yaml": "\x00\x05",
		root + "cluster-scoped-resources/config.openshift.io/nodes/cluster.yaml":          "{apiVersion: config.openshift.io/v1, kind: Node, metadata: {name: cluster}}",
		root + "namespaces/a/core/secrets.yaml":                                           "never: [read",
		root + "namespaces/a/pods/p/c/c/logs/current.log":                                 "is forbidden: User",
		root + "etcd_info/endpoint_health.json":                                           "Error: not JSON",
	}
}

func TestMustGathersPackedOrNot(t *testing.T) {
	g := NewWithT(t)
	var tarred, zipped, xzed bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	g.Expect([]error{tarWriter.AddFS(tree(mustGather())), tarWriter.Close(), zipWriter.AddFS(tree(mustGather())), zipWriter.Close()}).To(HaveEach(Succeed()))
	xzWriter, err := xz.NewWriter(&xzed)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = xzWriter.Write(tarred.Bytes())
	g.Expect(xzWriter.Close(), err).To(Succeed())

	for _, files := range []map[string]string{
		mustGather(), {"a.tar": tarred.String()}, {"a.tar.gz": gzipped(tarred.String())}, {"a.tar.xz": xzed.String()}, {"a.zip": zipped.String()},
	} {
		s := readTree(t, files)
		g.Expect(names(s)).To(Equal([]string{"dns", "etcd"}))
		g.Expect(s.Time()).To(BeTemporally("==", time.Date(2024, time.May, 1, 12, 1, 0, 0, time.UTC)))
		g.Expect([]any{s.Damage(), s.Logs("a"), All[*corev1.Node](s)}).To(HaveEach(BeEmpty()))
	}
	packed := gzipped(tarred.String())
	g.Expect(readTree(t, map[string]string{"a.tar.gz": packed[:len(packed)-4]}).Damage()).To(ContainElement(HaveField("Matters", true)))
}

func TestLayoutsThatLeaveOutTheKind(t *testing.T) {
	s := readTree(t, map[string]string{
		"insights/config/clusteroperator/dns.json":                             `{"metadata": {"name": "dns"}}`,
		"insights/config/clusteroperator/operator.openshift.io/dns/other.json": `{"metadata": {"name": "other"}}`,
		"bundle/cluster-resources/pods/shop.json":                              `[{"metadata": {"namespace": "shop", "name": "db"}}]`,
		"bundle/cluster-resources/pods/empty.json":                             `[]`,
		"gather-extra/artifacts/clusteroperators.json":                         gzipped(asJSON(list("List", operator("etcd")))),
		"gather-extra/artifacts/nodes.json.gz":                                 gzipped(`{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "n"}}]}`),
	})
	g := NewWithT(t)
	g.Expect(names(s)).To(Equal([]string{"dns", "etcd"}))
	g.Expect([]Object{s.Find(Ref{Kind: "Pod", Namespace: "shop", Name: "db"}), s.Find(Ref{Kind: "Node", Name: "n"})}).To(HaveEach(Not(BeNil())))
	g.Expect(s.Damage()).To(BeEmpty())
}

func TestABrokenFileIsNamedAndTheRestAreRead(t *testing.T) {
	for text, problem := range map[string]string{
		operator("a") + "---\n" + operator("b") + "status: [":           "line 14",
		strings.TrimSuffix(list("List", operator("a")), "kind: List\n"): "the list is cut short",
		operator("a") + "status: {conditions: 7}":                       "not a valid ClusterOperator",
		"{\n\"apiVersion\": \"v1\",\n\"items\": [":                      "json: line 3",
		"":                                    "it holds no Kubernetes object",
		"Name:         dns\nNamespace:    \n": "`describe` output",
	} {
		s := readTree(t, map[string]string{"good.yaml": operator("dns"), "prod-co.yaml": text})
		NewWithT(t).Expect(names(s)).To(ContainElement("dns"))
		NewWithT(t).Expect(s.Damage()).To(ConsistOf(And(
			HaveField("File", HaveSuffix("prod-co.yaml")), HaveField("Problem", ContainSubstring(problem)), HaveField("Matters", true))))
	}
}

func TestAnUnrelatedFileGivenByNameIsNamedAndChangesNoVerdict(t *testing.T) {
	g := NewWithT(t)
	good, alerts := filepath.Join(t.TempDir(), "prod-co.yaml"), filepath.Join(t.TempDir(), "prod-alerts.json")
	g.Expect(os.WriteFile(good, []byte(operator("dns")), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(alerts, []byte(`{"status": "success", "data": {"alerts": []}}`), 0o600)).To(Succeed())
	s, err := ReadCapture(t.Context(), nil, good, alerts)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Damage()).To(ConsistOf(And(HaveField("File", alerts), HaveField("Matters", false))))
}

func TestSavedEvidenceHoldsNoSecret(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	s, err := ReadCapture(t.Context(), strings.NewReader(`
apiVersion: v1
kind: Pod
metadata: {namespace: a, name: p, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, example.com/api-key: hunter2,
  example.com/original: '{"env": [{"name": "DSN", "value": "hunter2"}]}', example.com/owner: team-a}}
spec:
  containers:
  - name: c
    command: [sh, -c, "login hunter2"]
    args: [--secret-key=hunter2, --cookie-secret, hunter2, -p, hunter2]
    env: [{name: DSN, value: hunter2}, {name: HTTPS_PROXY, value: "http://bob:hunter2@proxy"}]
status: {message: "Authorization: Basic hunter2"}
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata: {name: cluster}
spec: {httpProxy: "bob:hunter2@host", httpsProxy: 'http://CORP\bob:hunter2@host'}
status: {httpProxy: "http://bob:12/hunter2@host", httpsProxy: "http://bob:a hunter2@host"}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: s}, stringData: {a: hunter2}}
---
{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: m}, spec: {config: {pullSecret: hunter2}}}
`), "-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Save(dir, nil)).To(Succeed())
	files, _ := filepath.Glob(dir + "/*/*/*.yaml")
	more, _ := filepath.Glob(dir + "/*/*/*/*.yaml")
	var saved []byte
	for _, file := range append(files, more...) {
		data, _ := os.ReadFile(file)
		saved = append(saved, data...)
	}
	g.Expect(string(saved)).To(And(ContainSubstring("team-a"), ContainSubstring("bob:xxxxx@proxy"), ContainSubstring("MachineConfig"), Not(ContainSubstring("hunter2"))))
}

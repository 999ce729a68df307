package snapshot

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

const wellPod = `apiVersion: v1
kind: Pod
metadata:
  annotations:
    note: |
      spec:
      - text
  managedFields:
  - manager: kubelet
  name: web
  namespace: shop
spec:
  containers:
  - args:
    - --listen
    env:
    - name: Https_Proxy
      value: http://proxy
    - name: MODE
      value: fast
    image: web
    name: web
    ports:
    - containerPort: 80
  hostNetwork: true
  nodeName: worker-0
  volumes:
  - name: data
    persistentVolumeClaim:
      claimName: data
  - emptyDir: {}
    name: scratch
status:
  conditions:
  - lastTransitionTime: "2025-01-01T00:00:09Z"
    status: "True"
    type: Initialized
  - lastTransitionTime: "2025-01-01T00:00:05Z"
    status: "True"
    type: Ready
  containerStatuses:
  - containerID: cri-o://1
    name: web
    ready: true
  phase: Running
`

const replicaSet = `apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-1
  namespace: shop
spec:
  template:
    spec:
      containers:
      - args:
        - --listen
        name: web
`

func unwellPod() string { return strings.ReplaceAll(wellPod, `"True"`, `"False"`) }

// readBothWays fails if a file that the printed reader takes gives other objects than the parser makes of all of it.
func readBothWays(g Gomega, name string, data []byte) (taken bool) {
	promised, _ := kindAt(name)
	quick, plain := &captureFile{name: name, promised: promised}, &captureFile{name: name, promised: promised}
	if !(&printedReader{cuts: newCuts()}).read(quick, data) {
		return false
	}
	plain.parseAnyLayout(data)
	if plain.err != nil {
		return false // the damage lies within a field that nothing reads
	}
	g.Expect(quick.objects).To(HaveLen(len(plain.objects)), name)
	for i, item := range quick.objects {
		if item.withTemplate != nil {
			g.Expect(item.restoreTemplate()).To(Succeed())
		}
		if want := plain.objects[i].object; !equality.Semantic.DeepEqual(item.object, want) {
			g.Expect(diff.Diff(item.object, want)).To(BeEmpty(), "%s:\n%s", name, data)
		}
		g.Expect(item.newest).To(Equal(plain.objects[i].newest), name)
	}
	g.Expect(quick.details.Pulls).To(Equal(plain.details.Pulls), name)
	g.Expect(quick.isList).To(Equal(plain.isList), name)
	g.Expect(quick.kinds).To(HaveLen(len(plain.kinds)), name)
	return true
}

func TestCutsChangeNoObjectOfARealCapture(t *testing.T) {
	if testing.Short() {
		t.Skip("it parses every real capture twice")
	}
	g, taken := NewWithT(t), 0
	g.Expect(filepath.WalkDir(corpus.Path(t, "captures"), func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".yaml" {
			return err
		}
		data, err := os.ReadFile(name)
		if readBothWays(g, name, data) {
			taken++
		}
		return err
	})).To(Succeed())
	g.Expect(taken).To(BeNumerically(">", 1000))
}

// Each round loses, repeats or shifts one line, as a careless edit does.
func TestCutsChangeNoObjectOfAnEditedFile(t *testing.T) {
	g, random, taken := NewWithT(t), rand.New(rand.NewPCG(1, 2)), 0
	texts := []string{wellPod, unwellPod(), list("List", wellPod, replicaSet, strings.ReplaceAll(unwellPod(), "web", "db"))}
	for _, text := range texts {
		g.Expect(readBothWays(g, "dump.yaml", []byte(text))).To(BeTrue())
		for range 300 {
			lines := slices.Collect(bytes.Lines([]byte(text)))
			i := random.IntN(len(lines))
			edits := [][]byte{nil, bytes.Repeat(lines[i], 2), append([]byte("  "), lines[i]...), bytes.TrimPrefix(lines[i], []byte("  ")), lines[i][1:]}
			lines[i] = edits[random.IntN(len(edits))]
			if readBothWays(g, "dump.yaml", bytes.Join(lines, nil)) {
				taken++
			}
		}
	}
	g.Expect(taken).To(BeNumerically(">", 200))
}

func TestATemplateIsHeldOnlyBesideAPodThatIsNotWell(t *testing.T) {
	g := NewWithT(t)
	containers := func(pod string) []corev1.Container {
		s := readTree(t, map[string]string{"pod.yaml": pod, "set.yaml": replicaSet})
		return Get[*appsv1.ReplicaSet](s, "shop", "web-1").Spec.Template.Spec.Containers
	}
	g.Expect(containers(wellPod)).To(BeEmpty())
	g.Expect(containers(unwellPod())).To(ConsistOf(HaveField("Args", ConsistOf("--listen"))))
}

func TestACopyThatDiffersIsNotTakenForTheFirst(t *testing.T) {
	version := func(pod, number string) string {
		return strings.Replace(pod, "  namespace: shop\n", "  namespace: shop\n  resourceVersion: \""+number+"\"\n", 1)
	}
	s := readTree(t, map[string]string{
		"namespaces/shop/core/pods.yaml":    list("PodList", version(wellPod, "1")),
		"namespaces/shop/pods/web/web.yaml": version(unwellPod(), "2"),
	})
	NewWithT(t).Expect(isWell(Get[*corev1.Pod](s, "shop", "web"))).To(BeFalse())
}

func TestObjectsThatWouldBeDroppedAreNotParsed(t *testing.T) {
	const event = "apiVersion: v1\nkind: Event\nmetadata:\n  name: a\n"
	const csv = "metadata:\n  labels:\n    olm.copiedFrom: a\nstatus:\n  reason: Copied\n"
	const count = "status:\n  requestCount: 1\n"
	const config = "metadata:\n  name: a\n  uid: b\n"
	for _, c := range []struct {
		kind, text string
		needless   bool
	}{
		{"Event", event + "type: Normal\n", true},
		{"Event", event + "type: Warning\n", false},
		{"Event", event + "message: Successfully pulled image\ntype: Normal\n", false},
		{"ClusterServiceVersion", csv, true},
		{"ClusterServiceVersion", "status:\n  reason: InstallSucceeded\n", false},
		{"APIRequestCount", count, true},
		{"APIRequestCount", count + "  removedInRelease: \"1.25\"\n", false},
		{"ConfigMap", config, true},
		{"ConfigMap", strings.Replace(config, "name: a", "name: admin-acks", 1), false},
		{"Pod", wellPod, false},
	} {
		file := &captureFile{detailsLater: true}
		NewWithT(t).Expect(file.needless(kindNamed(c.kind), []byte(c.text))).To(Equal(c.needless), c.text)
	}
}

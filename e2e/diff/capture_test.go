package diff

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

const (
	versionsFile = "mg/cluster-scoped-resources/config.openshift.io/clusterversions.yaml"
	proxiesFile  = "mg/cluster-scoped-resources/config.openshift.io/proxies.yaml"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	content := fstest.MapFS{}
	for name, text := range files {
		content[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, content)).To(Succeed())
	return dir
}

func readPath(t testing.TB, path string) *Cluster {
	t.Helper()
	cluster, err := ReadCapture(t.Context(), nil, path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return cluster
}

func TestAPackedCaptureIsTheSameAsItsFolder(t *testing.T) {
	g := NewWithT(t)
	dir := folderOf(t, map[string]string{versionsFile: list(version("4.16.1")), proxiesFile: list(config("Proxy", "spec: {noProxy: a}"))})
	var tarred, zipped bytes.Buffer
	compressor := gzip.NewWriter(&tarred)
	tarWriter, zipWriter := tar.NewWriter(compressor), zip.NewWriter(&zipped)
	g.Expect([]error{
		tarWriter.AddFS(os.DirFS(dir)), tarWriter.Close(), compressor.Close(), zipWriter.AddFS(os.DirFS(dir)), zipWriter.Close(),
	}).To(HaveEach(Succeed()))

	for _, packed := range []string{tarred.String(), zipped.String()} {
		g.Expect(Compare(readPath(t, dir), read(t, packed))).To(And(HaveField("Verdict", Same), HaveField("Compared", 2)))
	}
	// The objects all come before the place where this one is cut.
	g.Expect(Compare(readPath(t, dir), read(t, tarred.String()[:tarred.Len()-6]))).To(And(
		HaveField("Verdict", Unknown), HaveField("Notes", ConsistOf(ContainSubstring("cut short")))))
}

func TestADamagedFileIsNamed(t *testing.T) {
	whole := folderOf(t, map[string]string{versionsFile: list(version("4.16.1")), proxiesFile: list(config("Proxy", "spec: {}"))})
	for _, damage := range []string{"", "items: [{", "error: You must be logged in to the server"} {
		damaged := folderOf(t, map[string]string{versionsFile: list(version("4.16.1")), proxiesFile: damage})

		NewWithT(t).Expect(Compare(readPath(t, whole), readPath(t, damaged))).To(And(
			HaveField("Verdict", Unknown), HaveField("Notes", ConsistOf(MatchRegexp(`^B: could not read .*proxies.yaml`)))), damage)
	}
}

func TestAnotherClusterInACaptureIsLeftOut(t *testing.T) {
	own := list(version("4.16.1"))
	for _, folder := range []string{"hostedcluster-guest", runfolder.Management} {
		other := "mg/" + folder + strings.TrimPrefix(proxiesFile, "mg")
		both := readPath(t, folderOf(t, map[string]string{versionsFile: own, other: list(config("Proxy", "spec: {noProxy: a}"))}))

		NewWithT(t).Expect(both.objects).To(HaveLen(1), folder)
		NewWithT(t).Expect(both.notes).To(ConsistOf(HaveSuffix("give its folder: " + folder)))
	}
}

func TestWhatIsNotOneClusterIsRefused(t *testing.T) {
	identified := func(uid string) string {
		return object("config.openshift.io/v1", "ClusterVersion", "name: version, uid: "+uid, "spec: {}")
	}
	for want, files := range map[string]map[string]string{
		"holds 2 clusters":       {"a.yaml": identified("a"), "b.yaml": identified("b")},
		"holds no configuration": {"notes.txt": "nothing"},
		"it is damaged":          {runfolder.Configuration: "{"},
		"schema version 9":       {runfolder.Configuration: `{"schemaVersion": 9}`},
		"cut short at line 2":    {runfolder.Configuration: `{"schemaVersion": 1, "objects": 1}`},
	} {
		_, err := ReadCapture(t.Context(), nil, folderOf(t, files))

		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestARunsFolderStandsForItsLastReading(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	for step, release := range []string{"4.16.1", "4.16.2"} {
		cluster := read(t, version(release))
		cluster.read = time.Unix(int64(step), 0)
		g.Expect(cluster.Save(runfolder.ConfigurationAfter(dir, step))).To(Succeed())
	}

	g.Expect(readPath(t, dir).side()).To(Equal(Side{Source: runfolder.ConfigurationAfter(dir, 1), Version: "4.16.2"}))
}

func TestEachRealCaptureIsTheSameAsItself(t *testing.T) {
	captures, err := filepath.Glob(corpus.Path(t, "captures", "*-*"))
	NewWithT(t).Expect(captures, err).NotTo(BeEmpty())
	for _, path := range captures {
		cluster := readPath(t, path)

		NewWithT(t).Expect(Compare(cluster, cluster)).To(And(HaveField("Verdict", Same), HaveField("Notes", BeEmpty())), path)
	}
}

func TestRealCapturesDifferWithoutNoise(t *testing.T) {
	g := NewWithT(t)
	capture := func(name string) *Cluster { return readPath(t, corpus.Path(t, "captures", name)) }

	found := lines(Compare(capture("mg-4.8-aws"), capture("mg-4.9-metal")).Differences)

	g.Expect(found[0]).To(HavePrefix("removed Infrastructure/cluster status.platformStatus.aws"))
	g.Expect(found).To(ContainElement("added ClusterOperator/cloud-controller-manager"))
	g.Expect(strings.Join(found, "\n")).NotTo(MatchRegexp(`config-version|grpc-tls-\w|audit-\d|rendered-|ip-10-|\d\dT\d\d:\d\d`))
}

func BenchmarkRealMustGathers(b *testing.B) {
	for b.Loop() {
		Compare(readPath(b, corpus.Path(b, "captures", "mg-4.8-aws")), readPath(b, corpus.Path(b, "captures", "mg-4.18-ci")))
	}
}

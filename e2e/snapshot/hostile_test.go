package snapshot

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

const aNode = "{apiVersion: v1, kind: Node, metadata: {name: %s}}"

type spaces struct{}

func (spaces) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte(" "), len(into))), nil
}

func TestBombsAreRefused(t *testing.T) {
	g := NewWithT(t)
	var packed, zipped bytes.Buffer
	compressor, archive := gzip.NewWriter(&packed), zip.NewWriter(&zipped)
	entry, err := archive.Create("pods.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.CopyN(io.MultiWriter(compressor, entry), spaces{}, 128<<20)).To(BeNumerically(">", 0))
	g.Expect([]error{compressor.Close(), archive.Close()}).To(HaveEach(Succeed()))
	aliases := "apiVersion: v1\nkind: Node\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for want, bombs := range map[string][]string{
		"more than 200 times its size": {packed.String(), zipped.String()},
		"excessive aliasing":           {aliases, "apiVersion: v1\na: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 15_000) + "]"},
		"exceeded max depth":           {"apiVersion: v1\nkind: " + strings.Repeat("[", 100_000)},
	} {
		for _, bomb := range bombs {
			g.Expect(ReadCapture(t.Context(), strings.NewReader(bomb), "-")).Error().To(MatchError(ContainSubstring(want)))
		}
	}
}

func TestALargeCaptureLeavesNoRoomForABomb(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "a.txt"), bytes.Repeat([]byte("some prose\n"), 200_000), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "b.yaml.gz"), []byte(gzipped(strings.Repeat(" ", 40<<20))), 0o600)).To(Succeed())

	g.Expect(ReadCapture(t.Context(), nil, dir)).Error().To(MatchError(ContainSubstring("more than 200 times its size")))
}

func TestLinksAndDotsAreRefusedByName(t *testing.T) {
	g, outside, dir := NewWithT(t), filepath.Join(t.TempDir(), "outside.yaml"), t.TempDir()
	var packed, zipped bytes.Buffer
	archive, compressor, climber := tar.NewWriter(&packed), zip.NewWriter(&zipped), fmt.Sprintf(aNode, "climber")
	g.Expect(archive.WriteHeader(&tar.Header{Name: "soft.yaml", Typeflag: tar.TypeSymlink, Linkname: outside})).To(Succeed())
	g.Expect(archive.WriteHeader(&tar.Header{Name: "hard.yaml", Typeflag: tar.TypeLink, Linkname: outside})).To(Succeed())
	g.Expect(archive.WriteHeader(&tar.Header{Name: "unread.log", Typeflag: tar.TypeSymlink, Linkname: outside})).To(Succeed())
	g.Expect(archive.WriteHeader(&tar.Header{Name: "../escaped.yaml", Size: int64(len(climber))})).To(Succeed())
	entry, err := compressor.Create(`a\..\..\escaped.yaml`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.WriteString(io.MultiWriter(archive, entry), climber)).To(BeNumerically(">", 0))
	g.Expect([]error{
		archive.Close(), compressor.Close(), os.WriteFile(outside, fmt.Appendf(nil, aNode, "outside"), 0o600),
		os.WriteFile(filepath.Join(dir, "a.tar"), packed.Bytes(), 0o600), os.WriteFile(filepath.Join(dir, "a.zip"), zipped.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "inside.yaml"), fmt.Appendf(nil, aNode, "inside"), 0o600),
		os.Symlink(outside, filepath.Join(dir, "link.yaml")), os.Symlink(dir, filepath.Join(dir, "loop")),
	}).To(HaveEach(Succeed()))
	capture, err := ReadCapture(t.Context(), nil, dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(All[*corev1.Node](capture)).To(ConsistOf(HaveField("Name", "inside")))
	link := func(name string) Damage {
		return Damage{File: dir + "/" + name, Problem: "it is a link", Matters: true}
	}
	climbing := func(name string) Damage {
		return Damage{File: dir + "/" + name, Problem: "its name leads out of the archive", Matters: true}
	}
	var refused []Damage
	for _, damage := range capture.Damage() {
		damage.Problem = damage.Problem[:strings.IndexAny(damage.Problem, ",;")]
		refused = append(refused, damage)
	}
	g.Expect(refused).To(ConsistOf(link("a.tar/soft.yaml"), link("a.tar/hard.yaml"), link("link.yaml"), link("loop"),
		climbing("a.tar/../escaped.yaml"), climbing("a.zip/a/../../escaped.yaml")))
	g.Expect(filepath.Join(dir, "..", "escaped.yaml")).NotTo(BeAnExistingFile())
}

func FuzzCapture(f *testing.F) {
	for _, seed := range []string{fmt.Sprintf(aNode, "a"), `{"kind":"PodList","apiVersion":"v1","items":[null,{"metadata":{"name":"a"}}]}`, "\x1f\x8b", "PK\x03\x04"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		capture, err := ReadCapture(t.Context(), bytes.NewReader(data), "-")
		NewWithT(t).Expect(capture == nil).To(Equal(err != nil))
	})
}

package snapshot

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func saved(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "capture.tar")
	NewWithT(t).Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
	return name
}

func TestAnArchiveIsOpenedAgainOnlyForDetailsThatItHolds(t *testing.T) {
	g := NewWithT(t)
	web := Ref{Kind: "Pod", Namespace: "shop", Name: "web"}
	config := "apiVersion: v1\ndata:\n  a.yaml: 'port: 1'\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: openshift-config\n  uid: b\n"
	name := saved(t, tarOf(t, map[string]string{
		"mg/namespaces/openshift-config/core/configmaps.yaml":   list("ConfigMapList", config),
		"mg/namespaces/shop/pods/web/web.yaml":                  unwellPod(),
		"mg/namespaces/shop/pods/web/web/web/logs/current.log":  "error: no route\n",
		"mg/namespaces/shop/pods/web/web/web/logs/previous.log": "error: no disk\n",
	}))
	s, err := ReadCapture(t.Context(), nil, name)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Logs("shop")).To(BeEmpty())
	g.Expect(s.Outlines("openshift-config")).To(BeEmpty())

	detailed, err := s.WithLogs(t.Context(), nil, []Ref{web, {Kind: "ConfigMap", Namespace: "openshift-config"}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(detailed.Logs("shop")).To(HaveLen(2))
	g.Expect(detailed.Outlines("openshift-config")).To(ConsistOf(HaveField("Fields", ConsistOf("port"))))

	g.Expect(os.Remove(name)).To(Succeed())
	g.Expect(s.WithLogs(t.Context(), nil, []Ref{{Kind: "Pod", Namespace: "shop", Name: "db"}})).Error().To(Succeed())
	g.Expect(s.WithLogs(t.Context(), nil, []Ref{web})).Error().To(HaveOccurred())
}

func TestBundledInsightsAreOpenedOnlyIfTheyAreAllThereIs(t *testing.T) {
	g := NewWithT(t)
	files := map[string]string{"mg/insights-data/insights-1.tar.gz": gzipped(tarOf(t, insightsOf(1, "old")))}
	var opened []string
	reader := CaptureReader{Progress: func(file string) { opened = append(opened, file) }}
	s, err := reader.Read(t.Context(), nil, saved(t, tarOf(t, files)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Version()).NotTo(BeNil())

	opened = nil
	files["mg/version.yaml"] = object("config.openshift.io/v1", "ClusterVersion", "", "version", 2)
	g.Expect(reader.Read(t.Context(), nil, saved(t, tarOf(t, files)))).Error().To(Succeed())
	g.Expect(opened).To(ConsistOf(HaveSuffix("mg/version.yaml")))
}

package prow

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestWhatAStepIsGiven(t *testing.T) {
	g, shared := NewWithT(t), t.TempDir()
	write := func(name, text string) {
		g.Expect(os.WriteFile(filepath.Join(shared, name), []byte(text), 0o600)).To(Succeed())
	}
	for name, value := range map[string]string{
		"OPENSHIFT_CI":         "",
		"SHARED_DIR":           shared,
		"KUBECONFIG":           "",
		"HTTPS_PROXY":          "",
		"https_proxy":          "",
		"RELEASE_IMAGE_LATEST": "latest",
		targetVariable:         "",
	} {
		t.Setenv(name, value)
	}
	write("kubeconfig", "")
	g.Expect(Read()).To(BeZero())
	t.Setenv("OPENSHIFT_CI", "true")
	g.Expect(Read()).To(And(HaveField("Kubeconfig", shared+"/kubeconfig"), HaveField("Targets", ConsistOf("latest"))))
	t.Setenv(targetVariable, "a,b")
	g.Expect(Read()).To(HaveField("Targets", HaveExactElements("a", "b")))
	write("override-upgrade", "export "+targetVariable+"=c\n")
	g.Expect(Read()).To(HaveField("Targets", ConsistOf("c")))
	write("upgrade-edge", "d, e\n")
	g.Expect(Read()).To(HaveField("Targets", HaveExactElements("d", "e")))

	write("proxy-conf.sh",
		"#!/bin/sh\nexport PORT=8213\nexport https_proxy=\"http://proxy:${PORT}/\" # ours\r\nNO_PROXY='a,$b'\nPATH=/tmp\n")
	g.Expect(Read()).To(HaveField("Proxy", Equal(map[string]string{"https_proxy": "http://proxy:8213/", "NO_PROXY": "a,$b"})))
	write("proxy-conf.sh", "export https_proxy=$(cat url)")
	g.Expect(Read()).Error().To(MatchError(ContainSubstring("source it before")))
}

package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func TestTheExamplesAreValid(t *testing.T) {
	g := NewWithT(t)
	files, err := filepath.Glob("../examples/*/*.yaml")
	g.Expect(len(files), err).To(BeNumerically(">=", 8))
	for _, file := range files {
		g.Expect(validate(file).Problems).To(BeEmpty())
	}
}

func TestEachExampleIsRedWithItsBugAndGreenWithItsFix(t *testing.T) {
	long(t)
	const withFault = "scenario.yaml --fault fault.yaml"
	for name, c := range map[string]struct{ red, root string }{
		"kubeletconfig-stalls-pool": {"bug.yaml", "KubeletConfig/infra-density"},
		"ingress-change-lost":       {withFault, "IngressController/openshift-ingress-operator/default"},
		"operand-loses-field":       {withFault, "HyperConverged/openshift-cnv/kubevirt-hyperconverged"},
		"quota-blocks-rollout":      {"bug.yaml", "ResourceQuota/openshift-image-registry/team-default"},
	} {
		t.Run(name, func(t *testing.T) {
			u := withClusters(t)
			u.Expect(os.CopyFS(u.dir, os.DirFS(filepath.Join("../examples", name)))).To(Succeed())

			u.hopcheck(1, "run "+c.red)
			u.Expect(u.result(name).Verdict).To(Equal(report.Failed))
			u.Expect(root(u.result(name).Causes)).To(Equal(c.root))

			u.hopcheck(0, "run scenario.yaml")
			u.Expect(u.result(name).Verdict).To(Equal(report.Passed))
		})
	}
}

package regressions

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func TestEachRegressionNamesABuiltInScenario(t *testing.T) {
	g := NewWithT(t)
	for _, test := range All() {
		g.Expect(test.Scenarios).To(HaveExactElements(BeElementOf(scenario.BuiltIn())), test.Name)
	}
}

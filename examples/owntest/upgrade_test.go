package main

import (
	"flag"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites"
)

var fault = flag.String("fault", "", "a fault for the local cluster; event-storm brings the bug")

func TestUpgrade(t *testing.T) {
	s, err := scenario.Load("patch.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s.Faults = strings.Fields(*fault)
	// For a cluster of your own, add Provider: clusters.Kubeconfig{Path: ...}.
	suites.Describe(s, suites.Options{Tests: []suites.Test{monitoringStaysCalm()}})
	RegisterFailHandler(Fail)
	RunSpecs(t, "upgrade")
}

package cli

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func TestTheExampleModule(t *testing.T) {
	t.Parallel()
	const name = "does not fight over ConfigMaps"
	for way, test := range map[string]struct {
		line      string
		bug, long bool
	}{
		"go test":                 {line: "test -vet=off -count 1 .", long: true},
		"go test with the bug":    {line: "test -vet=off -count 1 . -fault event-storm", bug: true, long: true},
		"ginkgo":                  {line: "tool ginkgo --vet=off", long: true},
		"ginkgo with the bug":     {line: "tool ginkgo --vet=off --flake-attempts 2 -- -fault event-storm", bug: true, long: true},
		"own binary":              {line: "run . run patch.yaml single-node --shard 1/2", long: true},
		"own binary with the bug": {line: "run . run patch.yaml single-node --shard 1/2 --fault event-storm", bug: true},
	} {
		t.Run(way, func(t *testing.T) {
			if test.long {
				long(t)
			}
			u := withClusters(t)
			u.env = []string{"ARTIFACT_DIR=" + filepath.Join(u.dir, "_artifacts")}
			command := u.command("go", strings.Fields(test.line)...)
			command.Dir = repositoryFile("examples/owntest")

			if !test.bug {
				u.finish(u.launch(command), 0)
				u.Expect(u.result("patch").Checks).To(ContainElement(check(name, report.CheckPassed, "")))
				return
			}
			u.finish(u.launch(command), 1)
			result := u.result("patch")
			u.Expect(result.Causes).To(ConsistOf(HaveField("Object.String()", "ClusterOperator/monitoring")))
			u.Expect(result.Checks).To(ContainElement(check(name, report.CheckFailed, "to be <=")))
			u.Expect(filepath.Join(u.dir, "_artifacts/patch/must-gather")).To(BeADirectory())
		})
	}
}

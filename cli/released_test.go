package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hopcheck/hopcheck/cli/internal/gate"
	"github.com/hopcheck/hopcheck/cli/internal/updategraph"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// withReleasedFiles gives a user whose folder holds what the first release wrote.
func withReleasedFiles(t *testing.T) *user {
	u := newUser(t)
	u.Expect(os.CopyFS(u.dir, os.DirFS(repositoryFile("fixtures/testdata/cfb8c80")))).To(Succeed())
	return u
}

func (u *user) lines(name string) []string {
	return strings.Split(strings.TrimSpace(string(u.read(name))), "\n")
}

func TestReleasedInputsAreStillValid(t *testing.T) {
	u := withReleasedFiles(t)
	stdout, _ := u.hopcheck(0, "validate scenario.yaml known-issues.yaml policy.yaml")
	u.Expect(stdout).To(ContainSubstring("4.18 → unpause all → multi-arch → latest"))
	stdout, _ = u.hopcheck(0, "run scenario.yaml --list")
	u.Expect(stdout).To(MatchRegexp(`(?s)released-long-standard-aws.*released-long-standard-gcp.*released-long-compact-aws`))

	// The installer's commands make no cluster, so there is no answer, but both of them run.
	u.hopcheck(3, "run --from 4.17.5 --to 4.17.6 --installer installer.yaml")
	u.Expect(filepath.Join(u.dir, "destroyed")).To(BeARegularFile())
}

func TestReleasedResultsOpenWholeAndGate(t *testing.T) {
	u := withReleasedFiles(t)
	for _, name := range []string{"passed/result.json", "failed/result.json"} {
		var result report.Result
		u.Expect(json.Unmarshal(u.read(name), &result)).To(Succeed())
		u.Expect(json.Marshal(result)).To(MatchJSON(u.read(name)))
	}
	stdout, _ := u.hopcheck(0, "gate passed failed --policy policy.yaml")
	u.Expect(stdout).To(MatchRegexp(`compact .*required +waived.*\nminor-upgrade .*required +passed`))
	u.hopcheck(1, "gate passed failed")
	u.Expect(root(u.diagnose(1, "failed/must-gather.tar.gz").Causes)).To(Equal("PodDisruptionBudget/shop/db"))
}

func TestAReleasedTimelineStillReports(t *testing.T) {
	u := withReleasedFiles(t)
	stdout, _ := u.hopcheck(0, "report killed")
	u.Expect(stdout).To(And(ContainSubstring("4.16.20 → 4.16.21: reached"), ContainSubstring("has not finished")))
	u.Expect(string(u.read("killed/hopcheck-summary.html"))).To(ContainSubstring(`"name":"kube-apiserver"`))
}

func TestAReleasedClusterRecordIsListedAndRemoved(t *testing.T) {
	u := withReleasedFiles(t)
	u.Expect(u.clusters("list")).To(ConsistOf(And(
		HaveField("Name", "kept"),
		HaveField("Provider", "local"),
		HaveField("State", "stopped"),
		HaveField("Installed", "4.16.20"),
	)))
	u.hopcheck(0, "cluster down kept")
	u.Expect(u.clusters("list")).To(BeEmpty())
}

func TestReleasedExitCodes(t *testing.T) {
	codes := []exitCode{exitFailed, exitBadInput, exitNoAnswer, exitProgressing}
	NewWithT(t).Expect(codes).To(Equal([]exitCode{1, 2, 3, 4}))
}

// flagsOf describes each flag of a command and of those below it. A flag with choices has a line for each.
func flagsOf(command *cobra.Command) sets.Set[string] {
	found := sets.New(command.CommandPath())
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		name := command.CommandPath() + " --" + flag.Name
		if flag.Shorthand != "" {
			name += " -" + flag.Shorthand
		}
		for value := range strings.SplitSeq(flag.Value.Type(), "|") {
			found.Insert(fmt.Sprintf("%s %s, default %q", name, value, flag.DefValue))
		}
	})
	for _, below := range command.Commands() {
		found = found.Union(flagsOf(below))
	}
	return found
}

func TestReleasedFlagsRemain(t *testing.T) {
	u := withReleasedFiles(t)
	u.Expect(sets.New(u.lines("flags.txt")...).Difference(flagsOf(rootCommand("hopcheck", Options{})))).To(BeEmpty())
}

// fieldsOf gives the path and the kind of every value in a type's JSON.
func fieldsOf(path string, of reflect.Type) sets.Set[string] {
	switch {
	case of.Kind() == reflect.Pointer:
		return fieldsOf(path, of.Elem())
	case of.Kind() == reflect.Slice:
		return fieldsOf(path+"[]", of.Elem())
	case of == reflect.TypeFor[time.Time]():
		return sets.New(path + " time")
	case of.Kind() != reflect.Struct:
		return sets.New(path + " " + of.Kind().String())
	}
	found := sets.New[string]()
	for field := range of.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case key == "" && field.Anonymous:
			found = found.Union(fieldsOf(path, field.Type))
		case key != "" && key != "-":
			found = found.Union(fieldsOf(path+"."+key, field.Type))
		}
	}
	return found
}

func TestReleasedJSONFieldsRemain(t *testing.T) {
	u, present := withReleasedFiles(t), sets.New[string]()
	for command, answer := range map[string]reflect.Type{
		"run":          reflect.TypeFor[report.Result](),
		"diagnose":     reflect.TypeFor[diagnose.Diagnosis](),
		"preflight":    reflect.TypeFor[diagnose.Forecast](),
		"gate":         reflect.TypeFor[gate.Decision](),
		"plan":         reflect.TypeFor[updategraph.Plan](),
		"cluster list": reflect.TypeFor[clusters.Entry](),
		"list faults":  reflect.TypeFor[clusters.Fault](),
		"list rules":   reflect.TypeFor[diagnose.Rule](),
		"validate":     reflect.TypeFor[validation](),
	} {
		present = present.Union(fieldsOf(command+": ", answer))
	}
	u.Expect(sets.New(u.lines("json-fields.txt")...).Difference(present)).To(BeEmpty())
}

// expectReleasedJUnitNames checks the JUnit of a passing minor hop against that of the first release.
func (u *user) expectReleasedJUnitNames(scenario string) {
	u.t.Helper()
	var released report.Result
	data, err := os.ReadFile(repositoryFile("fixtures/testdata/cfb8c80/passed/result.json"))
	u.Expect(json.Unmarshal(data, &released), err).To(Succeed())
	cases, _ := u.junit(scenario)
	for _, check := range released.Checks {
		u.Expect(cases).To(ContainElement(HaveField("Name", check.Name)))
	}
}

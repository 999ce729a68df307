package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/internal/filekind"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Policy says what a release must show.
type Policy struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Candidate is a version, a minor or an image. Without one, results for any release count.
	Candidate string            `json:"candidate"`
	Evidence  []report.Evidence `json:"evidence"`
	MaxAge    time.Duration     `json:"maxAge"`
	// Without Required, all is required that is not Informing.
	Required   []Selector  `json:"required"`
	Informing  []Selector  `json:"informing"`
	PassRate   *PassRate   `json:"passRate"`
	Comparison *Comparison `json:"comparison"`
	Duration   *Growth     `json:"duration"`
	Disruption *Growth     `json:"disruption"`
	Waivers    []Waiver    `json:"waivers"`
}

// Selector chooses results by their scenario's name, in which * stands for anything, and by where they begin.
type Selector struct {
	Scenario string `json:"scenario" shorthand:"true"`
	From     string `json:"from"`
	// Evidence replaces the policy's.
	Evidence []report.Evidence `json:"evidence"`
}

// PassRate asks that Percent of the last Runs runs passed, and that there were at least MinRuns.
type PassRate struct {
	Runs    int `json:"runs"`
	Percent int `json:"percent"`
	MinRuns int `json:"minRuns"`
}

// Growth allows a figure to exceed the median of earlier runs by Percent or by Slack, whichever is more.
type Growth struct {
	Percent int           `json:"percent"`
	Slack   time.Duration `json:"slack"`
}

// Waiver lets through the failures that it matches. It never excuses the lack of an answer.
type Waiver struct {
	Scenario string `json:"scenario"`
	Rule     string `json:"rule"`
	Object   string `json:"object"`
	Link     string `json:"link"`
	Reason   string `json:"reason"`
	Expires  string `json:"expires"`
}

// LoadPolicy reads a policy file.
func LoadPolicy(path string) (*Policy, error) {
	p := &Policy{}
	return p, strictyaml.Load(path, "a gate policy", p, p.check)
}

func (p *Policy) check(reject func(path, message string)) {
	strictyaml.CheckHeader(reject, p.APIVersion, p.Kind, filekind.GatePolicy)
	if _, err := release.ParseRelease(p.Candidate); err != nil && p.Candidate != "" {
		reject("candidate", err.Error())
	}
	if p.MaxAge < 0 {
		reject("maxAge", "negative; write it like 48h")
	}
	checkEvidence("evidence", p.Evidence, reject)
	checkSelectors("required", p.Required, reject)
	checkSelectors("informing", p.Informing, reject)
	if rate := p.PassRate; rate != nil && (rate.Runs < 1 || rate.Percent < 1 || rate.Percent > 100 || rate.MinRuns > rate.Runs) {
		reject("passRate", "out of range; write it like {runs: 5, percent: 80}, with minRuns at most runs")
	}
	if p.Comparison != nil {
		p.Comparison.check(reject)
	}
	for at, growth := range map[string]*Growth{"duration": p.Duration, "disruption": p.Disruption} {
		if growth != nil && (growth.Percent < 0 || growth.Slack < 0) {
			reject(at, "negative; write it like {percent: 20, slack: 5s}")
		}
	}
	for i, waiver := range p.Waivers {
		at := fmt.Sprintf("waivers[%d]", i)
		exception.Check(reject, at, waiver.Link, waiver.Reason, waiver.Expires)
		if waiver.Scenario+waiver.Rule+waiver.Object == "" {
			reject(at, "this waiver would match every failure; give a scenario, a rule or an object")
		}
	}
}

func checkSelectors(list string, selectors []Selector, reject func(path, message string)) {
	for i, selector := range selectors {
		at := fmt.Sprintf("%s[%d]", list, i)
		if _, err := release.Parse(selector.From); err != nil && selector.From != "" {
			reject(at+".from", err.Error())
		} else if selector.Scenario+selector.From == "" {
			reject(at, "empty; give a scenario or a from")
		}
		checkEvidence(at+".evidence", selector.Evidence, reject)
	}
}

func checkEvidence(at string, given []report.Evidence, reject func(path, message string)) {
	known := []string{string(report.OpenShift), string(report.Kubernetes), string(report.Simulated)}
	for i, evidence := range given {
		if !slices.Contains(known, string(evidence)) {
			reject(fmt.Sprintf("%s[%d]", at, i), fmt.Sprintf("unknown value %q; %s", evidence, usage.Suggest(string(evidence), known)))
		}
	}
}

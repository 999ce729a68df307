// Package knownissue holds what turns failures into flakes: a user's files, and upstream's known blips.
package knownissue

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/internal/filekind"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
)

// The checks' names, beside the invariants', in causes and known issues.
const (
	SurvivalCheck   = "workload-survives"
	AssertionCheck  = "assertion"
	MarksCheck      = "node-labels-and-taints"
	DisruptionCheck = "disruption"
	RebootsCheck    = "rebooted-once"
	InventoryCheck  = "platform-intact"
	GateCheck       = "gate-blocks"
	// TestCheck is for the tests that users write, and for the built-in regression tests.
	TestCheck = "test"
)

// Issue turns the failures that it matches into flakes.
type Issue struct {
	Match struct {
		Check   string `json:"check"`
		Object  string `json:"object"`
		Message string `json:"message"`
	} `json:"match"`
	// Versions bounds the hop's target. A minor includes all its releases.
	Versions struct {
		Min string `json:"min"`
		Max string `json:"max"`
	} `json:"versions"`
	Link    string `json:"link"`
	Reason  string `json:"reason"`
	Expires string `json:"expires"`
}

// Load reads a file of known issues. The path "" has none.
func Load(path string) ([]Issue, error) {
	if path == "" {
		return nil, nil
	}
	var file struct {
		APIVersion string  `json:"apiVersion"`
		Kind       string  `json:"kind"`
		Issues     []Issue `json:"issues"`
	}
	err := strictyaml.Load(path, "a file of known issues", &file, func(reject func(path, message string)) {
		strictyaml.CheckHeader(reject, file.APIVersion, file.Kind, filekind.KnownIssues)
		for i, issue := range file.Issues {
			issue.check(fmt.Sprintf("issues[%d]", i), reject)
		}
	})
	return file.Issues, err
}

func (k Issue) check(at string, reject func(path, message string)) {
	checks := []string{SurvivalCheck, AssertionCheck, MarksCheck, DisruptionCheck, RebootsCheck, GateCheck, InventoryCheck, TestCheck}
	for _, known := range invariant.Invariants() {
		checks = append(checks, known.Name)
	}
	exception.Check(reject, at, k.Link, k.Reason, k.Expires)
	if !slices.Contains(checks, k.Match.Check) {
		reject(at+".match.check", fmt.Sprintf("unknown check %q; %s", k.Match.Check, usage.Suggest(k.Match.Check, checks)))
	}
	if _, err := regexp.Compile(k.Match.Message); err != nil {
		reject(at+".match.message", fmt.Sprintf("%v; put a backslash before brackets that are plain text", err))
	}
	lowest, lowErr := release.Parse(k.Versions.Min)
	highest, highErr := release.Parse(k.Versions.Max)
	switch {
	case lowErr != nil && k.Versions.Min != "":
		reject(at+".versions.min", lowErr.Error())
	case highErr != nil && k.Versions.Max != "":
		reject(at+".versions.max", highErr.Error())
	case lowErr == nil && highErr == nil && order(lowest, highest) > 0:
		reject(at+".versions", "min is above max; swap them")
	}
}

// order compares a version with a bound. All of a minor's releases equal it.
func order(version, bound release.Version) int {
	if !bound.Exact() {
		return version.Minor().Compare(bound.Minor())
	}
	return version.Compare(bound)
}

// Excuses reports whether the issue is in force, and covers a failure in a hop to a version.
func (k Issue) Excuses(check, object, message, target string, now time.Time) bool {
	pattern, err := regexp.Compile(k.Match.Message)
	said := err == nil && (pattern.MatchString(message) || pattern.MatchString(releasedWording(check, message)))
	return check == k.Match.Check && exception.Matches(k.Match.Object, object) && said &&
		!exception.Expired(k.Expires, now) && within(target, k.Versions.Min, k.Versions.Max)
}

// within reports whether a version is between two bounds, of which "" is none. One that is not known is within no bound.
func within(target, from, through string) bool {
	if from == "" && through == "" {
		return true
	}
	version, err := release.Parse(target)
	if err != nil {
		return false
	}
	lowest, err := release.Parse(from)
	if err == nil && order(version, lowest) < 0 {
		return false
	}
	highest, err := release.Parse(through)
	return err != nil || order(version, highest) <= 0
}

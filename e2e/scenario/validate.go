package scenario

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/filekind"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const maxWorkers = 2000

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

func topologies() []string {
	return []string{string(Standard), string(Compact), string(SingleNode), string(Hosted), string(Arbiter)}
}

func nodeUpgrades() []string { return []string{"Replace", "InPlace"} }

func platforms() []string {
	return []string{
		"None", "AWS", "Azure", "BareMetal", "GCP", "IBMCloud", "KubeVirt", "Nutanix", "OpenStack", "oVirt", "PowerVS", "VSphere",
	}
}

// rejecter records what is wrong with the value at a path such as "path[1].to".
type rejecter func(path, message string)

func (reject rejecter) unlessAmong(path, value string, choices []string) {
	if value != "" && !slices.Contains(choices, value) {
		reject(path, fmt.Sprintf("unknown value %q; %s", value, usage.Suggest(value, choices)))
	}
}

func collect(check func(rejecter)) error {
	var problems []error
	check(func(path, message string) { problems = append(problems, fmt.Errorf("%s: %s", path, message)) })
	return usage.Mark(errors.Join(problems...))
}

// Validate checks a scenario that was built or changed in code. Load has checked those that it gives.
func (s *Scenario) Validate() error { return collect(s.check) }

// Validate checks an OpenShift cluster's shape.
func (c Cluster) Validate() error {
	return collect(func(reject rejecter) { c.check(true, reject) })
}

func (s *Scenario) check(reject rejecter) {
	if s.Matrix != nil {
		s.checkMatrix(reject)
		return
	}
	if s.APIVersion == "" {
		reject("apiVersion", "missing; begin the file with \"apiVersion: "+APIVersion+"\"")
	}
	reject.unlessAmong("apiVersion", s.APIVersion, []string{APIVersion})
	reject.unlessAmong("kind", s.Kind, []string{filekind.Scenario})
	if !namePattern.MatchString(s.Name) {
		reject("name", fmt.Sprintf("%q cannot name a folder; use up to 100 letters, digits, dots and dashes", s.Name))
	}
	s.Cluster.check(!release.IsKubernetes(s.From) && (len(s.Path) == 0 || !release.IsKubernetes(s.Path[0].To)), reject)
	s.checkOperators(reject)
	s.checkPath(reject)
	s.checkPools(reject)
	s.Requires.check("requires", reject)
	s.Workloads.check(reject)
	s.checkTests(reject)
	s.Invariants.check(reject)
	s.Disruption.check(reject)
	s.Timings.check(reject)
	checkPatterns("namespaces.include", s.Namespaces.Include, reject)
	checkPatterns("namespaces.exclude", s.Namespaces.Exclude, reject)
	s.checkFaults(reject)
}

func (c Cluster) check(openShift bool, reject rejecter) {
	reject.unlessAmong("cluster.topology", string(c.Topology), topologies())
	reject.unlessAmong("cluster.platform", c.Platform, platforms())
	reject.unlessAmong("cluster.nodeUpgrade", c.NodeUpgrade, nodeUpgrades())
	if c.NodeUpgrade != "" && c.Topology != Hosted {
		reject("cluster.nodeUpgrade", "only a hosted cluster has NodePools; remove this, or use topology hosted")
	}
	switch {
	case c.Workers == nil:
	case *c.Workers < 0 || *c.Workers > maxWorkers:
		reject("cluster.workers", fmt.Sprintf("%d is out of range; use 0 to %d", *c.Workers, maxWorkers))
	case openShift && *c.Workers < 2 && c.Topology != Compact && c.Topology != SingleNode && c.Topology != Arbiter:
		reject("cluster.workers", "a standard or hosted cluster needs at least 2 workers for its routers; for fewer, use topology compact")
	}
	if c.Proxy == nil {
		return
	}
	if c.Proxy.HTTPProxy == "" && c.Proxy.HTTPSProxy == "" {
		reject("cluster.proxy", "no proxy is named; set httpProxy or httpsProxy")
	}
	for _, field := range [][2]string{{"httpProxy", c.Proxy.HTTPProxy}, {"httpsProxy", c.Proxy.HTTPSProxy}} {
		if field[1] != "" && !isHTTP(field[1]) {
			// The value stays out of the message, since it may hold a password.
			reject("cluster.proxy."+field[0],
				"not a proxy URL; write it like http://proxy.example.com:3128, with any password percent-encoded")
		}
	}
}

func (t Timings) check(reject rejecter) {
	for _, timing := range []struct {
		name string
		span time.Duration
	}{{"settle", t.Settle}, {"confirm", t.Confirm}, {"accept", t.Accept}, {"stall", t.Stall}, {"timeout", t.Timeout}} {
		if timing.span < 0 {
			reject("timings."+timing.name, fmt.Sprintf("%s is negative; write it like 90s or 5m", timing.span))
		}
	}
}

func checkPatterns(at string, patterns []string, reject rejecter) {
	for i, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			reject(fmt.Sprintf("%s[%d]", at, i), fmt.Sprintf("%q is not a name or pattern; write it like shop or shop-*", pattern))
		}
	}
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

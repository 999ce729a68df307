package scenario

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// DefaultWorkloadImage is Kubernetes' own BusyBox for tests, which is built for every architecture.
const DefaultWorkloadImage = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1"

// Workloads are what must survive the path.
type Workloads struct {
	Skip         bool              `json:"skip,omitempty" jsonschema:"Install none of the built-in workloads."`
	Image        string            `json:"image,omitempty" jsonschema:"A BusyBox image that the cluster can pull."`
	StorageClass string            `json:"storageClass,omitempty" jsonschema:"The class of the StatefulSet's volume. Default: the cluster's, and without one no volume."`
	Manifests    []json.RawMessage `json:"manifests,omitempty" jsonschema:"Objects of your own to create before the first hop, and remove after the last."`
	Assertions   []Operand         `json:"assertions,omitempty" jsonschema:"What must be true after each hop. The namespace defaults to the workloads', and 'version' is the cluster's."`
}

// Limit says how much is too much. What is left out takes its default.
type Limit[T int | time.Duration] struct {
	Flake *T   `json:"flake,omitempty" jsonschema:"More than this is a flake."`
	Fail  *T   `json:"fail,omitempty" jsonschema:"More than this fails the run."`
	Skip  bool `json:"skip,omitempty" jsonschema:"Do not judge it."`
}

// Invariants are judged over the whole of each hop.
type Invariants struct {
	OperatorUnavailable Limit[time.Duration] `json:"operator-unavailable,omitzero" jsonschema:"How long an operator may be unavailable."`
	OperatorDegraded    Limit[time.Duration] `json:"operator-degraded,omitzero" jsonschema:"How long an operator may be degraded."`
	OperatorSlow        Limit[time.Duration] `json:"operator-slow,omitzero" jsonschema:"How long an operator may take to change version. machine-config gets three times that."`
	NodeUnready         Limit[int]           `json:"node-unready,omitzero" jsonschema:"How often a node may go unready."`
	NodesDown           Limit[time.Duration] `json:"nodes-down,omitzero" jsonschema:"How long a pool may have more nodes down than its maxUnavailable."`
	ContainerCrashes    Limit[int]           `json:"container-crashes,omitzero" jsonschema:"How often a platform container may exit with an error."`
	RepeatedEvents      Limit[int]           `json:"repeated-events,omitzero" jsonschema:"How often one warning may repeat."`
	TargetChanged       Limit[int]           `json:"target-changed,omitzero" jsonschema:"How often someone else may change the target."`
	Duration            Limit[time.Duration] `json:"duration,omitzero" jsonschema:"How long a hop may take."`
	CriticalAlerts      Limit[time.Duration] `json:"critical-alerts,omitzero" jsonschema:"How long a critical alert may fire."`
}

// Disruption says what to sample, and how long each may be out in one hop.
type Disruption struct {
	API        Limit[time.Duration] `json:"api,omitzero" jsonschema:"The API server's disruption limit."`
	Workload   Limit[time.Duration] `json:"workload,omitzero" jsonschema:"The test workload's disruption limit."`
	URLs       []URL                `json:"urls,omitempty" jsonschema:"More to sample."`
	ControlURL string               `json:"controlURL,omitempty" jsonschema:"A URL outside the cluster. While it does not answer, no outage counts."`
}

// URL is something of the user's to sample.
type URL struct {
	Name     string               `json:"name" jsonschema:"Names its checks."`
	URL      string               `json:"url" jsonschema:"It is up while a GET gives 2xx or 3xx."`
	Insecure bool                 `json:"insecure,omitempty" jsonschema:"Do not verify its certificate."`
	Budget   Limit[time.Duration] `json:"budget,omitzero" jsonschema:"How long it may be out."`
}

// Pool is a MachineConfigPool to make before the first hop, such as a canary.
type Pool struct {
	Name  string `json:"name" jsonschema:"The pool's name, and its nodes' role."`
	Nodes int    `json:"nodes" jsonschema:"How many workers move into it."`
}

func (l Limit[T]) check(at string, reject rejecter) {
	switch {
	case (l.Flake != nil && *l.Flake < 0) || (l.Fail != nil && *l.Fail < 0):
		reject(at, "a limit is negative; use 0 to allow none")
	case l.Flake != nil && l.Fail != nil && *l.Flake > *l.Fail:
		reject(at, fmt.Sprintf("flake (%v) is above fail (%v); swap them", *l.Flake, *l.Fail))
	}
}

func (i Invariants) check(reject rejecter) {
	for field, value := range reflect.ValueOf(i).Fields() {
		limit, _ := reflect.TypeAssert[interface{ check(string, rejecter) }](value)
		limit.check("invariants."+keyOf(field), reject)
	}
}

func (w Workloads) check(reject rejecter) {
	checkManifests("workloads", w.Manifests, reject)
	for i, assertion := range w.Assertions {
		assertion.check(fmt.Sprintf("workloads.assertions[%d]", i), reject)
	}
}

func (d Disruption) check(reject rejecter) {
	d.API.check("disruption.api", reject)
	d.Workload.check("disruption.workload", reject)
	if d.ControlURL != "" {
		checkURL("disruption.controlURL", d.ControlURL, reject)
	}
	taken := []string{"api", "workload"}
	for i, backend := range d.URLs {
		at := fmt.Sprintf("disruption.urls[%d]", i)
		if !namePattern.MatchString(backend.Name) || slices.Contains(taken, backend.Name) {
			reject(at+".name", fmt.Sprintf("%q is taken or is not a name; use letters, digits, dots and dashes", backend.Name))
		}
		taken = append(taken, backend.Name)
		checkURL(at+".url", backend.URL, reject)
		backend.Budget.check(at+".budget", reject)
	}
}

func isHTTP(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func checkURL(at, text string, reject rejecter) {
	if !isHTTP(text) {
		reject(at, "not a URL; write it like https://shop.example.com/health") // the value may hold a password
	}
}

func (s *Scenario) checkPools(reject rejecter) {
	taken := []string{platform.Master, platform.Worker, AllPools}
	for i, pool := range s.Pools {
		switch at := fmt.Sprintf("pools[%d]", i); {
		case s.Cluster.Topology == Hosted:
			reject(at, "a hosted cluster has no MachineConfigPools; remove this")
		case len(validation.IsDNS1123Label(pool.Name)) > 0 || slices.Contains(taken, pool.Name):
			reject(at+".name", fmt.Sprintf("%q is taken or cannot name a pool; use lower-case letters, digits and dashes", pool.Name))
		case pool.Nodes < 1:
			reject(at+".nodes", "a pool needs a node; give 1 or more")
		}
		taken = append(taken, pool.Name)
	}
}

// Package scenario defines the scenario file: a cluster, an upgrade path, and timings.
package scenario

import (
	"time"
)

// APIVersion is the version of the file format.
const APIVersion = "hopcheck/v1"

// Scenario is one upgrade test.
type Scenario struct {
	APIVersion  string       `json:"apiVersion" jsonschema:"The version of this file format."`
	Kind        string       `json:"kind,omitempty" jsonschema:"Optional, for tools that expect one."`
	Name        string       `json:"name,omitempty" jsonschema:"Names the folder of the reports. Default: the file's name."`
	Description string       `json:"description,omitempty" jsonschema:"One line on what the scenario shows."`
	Cluster     Cluster      `json:"cluster,omitzero" jsonschema:"The cluster to make."`
	From        string       `json:"from,omitempty" jsonschema:"The starting version or release image. Default: what the cluster runs."`
	Requires    Requirements `json:"requires,omitzero" jsonschema:"On a cluster that lacks any of this, the run is refused."`
	Operators   []Operator   `json:"operators,omitempty" jsonschema:"Operators to install before the first hop."`
	Pools       []Pool       `json:"pools,omitempty" jsonschema:"Pools to make from workers before the first hop."`
	Path        []Hop        `json:"path,omitempty" jsonschema:"The hops, in order."`
	Matrix      *Matrix      `json:"matrix,omitempty" jsonschema:"Makes one scenario of each combination of its values."`
	Timings     Timings      `json:"timings,omitzero" jsonschema:"How long to wait. The defaults suit the cluster."`
	Namespaces  Namespaces   `json:"namespaces,omitzero" jsonschema:"Changes which namespaces' workloads must converge."`
	Workloads   Workloads    `json:"workloads,omitzero" jsonschema:"What must survive the path."`
	Tests       []Test       `json:"tests,omitempty" jsonschema:"Steps to take before, beside and after the hops."`
	Invariants  Invariants   `json:"invariants,omitzero" jsonschema:"Limits on what happens during a hop."`
	Disruption  Disruption   `json:"disruption,omitzero" jsonschema:"What to sample, and its disruption limits."`
	KnownIssues string       `json:"knownIssues,omitempty" jsonschema:"A file of known issues, relative to this one."`
	Rules       string       `json:"rules,omitempty" jsonschema:"A file of your own rules and operands, relative to this one."`
	Faults      []string     `json:"faults,omitempty" jsonschema:"Faults to set up on a local cluster: built-in ones, or files relative to this one."`

	// CellOf is the name of the scenario whose matrix gave this one.
	CellOf string `json:"-"`
}

// Topology is the arrangement of a cluster's nodes.
type Topology string

// The topologies.
const (
	Standard   Topology = "standard"
	Compact    Topology = "compact"
	SingleNode Topology = "single-node"
	Hosted     Topology = "hosted"
	// Arbiter is two masters, and a small node that only holds etcd's third member.
	Arbiter Topology = "arbiter"
)

// Cluster is the shape of a cluster.
type Cluster struct {
	Topology    Topology `json:"topology,omitempty" jsonschema:"Default: standard, which is three masters and the workers."`
	Workers     *int     `json:"workers,omitempty" jsonschema:"Nodes that are only workers. Default: 3 for standard, 2 for hosted, otherwise 0."`
	Platform    string   `json:"platform,omitempty" jsonschema:"The infrastructure platform. Default: None."`
	Proxy       *Proxy   `json:"proxy,omitempty" jsonschema:"The cluster-wide proxy."`
	FIPS        bool     `json:"fips,omitempty" jsonschema:"Boot the nodes in FIPS mode."`
	EncryptEtcd bool     `json:"encryptEtcd,omitempty" jsonschema:"Encrypt Secrets and ConfigMaps in etcd."`
	NodeUpgrade string   `json:"nodeUpgrade,omitempty" jsonschema:"How a hosted cluster's nodes upgrade: Replace or InPlace. Default: InPlace on BareMetal, otherwise Replace."`
}

// Proxy is the cluster-wide proxy.
type Proxy struct {
	HTTPProxy  string `json:"httpProxy,omitempty" jsonschema:"The proxy's URL for HTTP requests."`
	HTTPSProxy string `json:"httpsProxy,omitempty" jsonschema:"The proxy's URL for HTTPS requests."`
	NoProxy    string `json:"noProxy,omitempty" jsonschema:"Comma-separated hosts that are reached directly."`
}

// Timings bound each wait. A zero field takes its default.
type Timings struct {
	Settle  time.Duration `json:"settle,omitempty" jsonschema:"How long every goal must hold."`
	Confirm time.Duration `json:"confirm,omitempty" jsonschema:"How long a proven cause must hold to end a wait."`
	Accept  time.Duration `json:"accept,omitempty" jsonschema:"How long the cluster may refuse an update, or not offer it."`
	Stall   time.Duration `json:"stall,omitempty" jsonschema:"How long a wait may go without real progress."`
	Timeout time.Duration `json:"timeout,omitempty" jsonschema:"The longest that a wait may last."`
}

// Namespaces adds to, and takes from, the platform's and the operators' namespaces.
type Namespaces struct {
	Include []string `json:"include,omitempty" jsonschema:"Names or patterns, such as shop-*, to judge as well."`
	Exclude []string `json:"exclude,omitempty" jsonschema:"Names or patterns not to judge."`
}

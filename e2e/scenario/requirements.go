package scenario

import (
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// Requirements are what a cluster must have for a pass to mean anything. What is left out does not matter.
type Requirements struct {
	Platform    []string   `json:"platform,omitempty" single:"true" jsonschema:"The cluster is on one of these platforms."`
	Topology    []Topology `json:"topology,omitempty" single:"true" jsonschema:"The cluster has one of these topologies."`
	Proxy       *bool      `json:"proxy,omitempty" jsonschema:"Whether it has a cluster-wide proxy."`
	FIPS        *bool      `json:"fips,omitempty" jsonschema:"Whether it is in FIPS mode."`
	EncryptEtcd *bool      `json:"encryptEtcd,omitempty" jsonschema:"Whether its etcd is encrypted."`
	BornBefore  string     `json:"bornBefore,omitempty" jsonschema:"It was installed at a release older than this minor or version."`
	Operators   []string   `json:"operators,omitempty" single:"true" jsonschema:"It has all of these OLM packages or ClusterOperators. Those that the scenario installs count."`
}

// Validate checks requirements that were built in code.
func (r Requirements) Validate() error {
	return collect(func(reject rejecter) { r.check("requires", reject) })
}

func (r Requirements) check(at string, reject rejecter) {
	for i, platform := range r.Platform {
		reject.unlessAmong(fmt.Sprintf("%s.platform[%d]", at, i), platform, append(platforms(), otherPlatforms()...))
	}
	for i, topology := range r.Topology {
		reject.unlessAmong(fmt.Sprintf("%s.topology[%d]", at, i), string(topology), topologies())
	}
	if slices.Contains(r.Platform, "") || slices.Contains(r.Topology, "") || slices.Contains(r.Operators, "") {
		reject(at, "a list has an empty entry; remove it")
	}
	if _, err := release.Parse(r.BornBefore); r.BornBefore != "" && err != nil {
		reject(at+".bornBefore", err.Error())
	}
}

// otherPlatforms are those that real clusters report, and no provider makes.
func otherPlatforms() []string {
	return []string{"AlibabaCloud", "EquinixMetal", "External", "Libvirt"}
}

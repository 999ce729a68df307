package scenario

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// Pool is a MachineConfigPool to make before the first hop, such as a canary.
type Pool struct {
	Name  string `json:"name" jsonschema:"The pool's name, and its nodes' role."`
	Nodes int    `json:"nodes" jsonschema:"How many workers move into it."`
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

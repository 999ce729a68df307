package live

import (
	"context"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/requirement"
)

// Unmet says what the cluster lacks of some requirements, or gives "".
func (c *Cluster) Unmet(ctx context.Context, wanted scenario.Requirements) (string, error) {
	cluster := c.Snapshot()
	traits := requirement.Of(cluster, converge.Target{Hosted: c.Hosted}.HostedCluster(cluster))
	for _, operator := range c.options.Scenario.Operators {
		traits.Operators = append(traits.Operators, operator.Package)
	}
	if wanted.EncryptEtcd != nil && traits.EncryptEtcd == nil {
		encrypted, err := requirement.ReadEncryption(ctx, c.Client)
		if err != nil {
			return "", fmt.Errorf("read whether etcd is encrypted: %w", err)
		}
		traits.EncryptEtcd = encrypted
	}
	return traits.Unmet(wanted), nil
}

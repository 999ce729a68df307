package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// In two of these a person removed a real blocker after about three minutes. A run would have ended on it by then.
func TestEveryRecordedClusterHopReplaysToItsTrueOutcome(t *testing.T) {
	for arguments, want := range map[string]struct {
		code int
		says string
	}{
		"cvo-success":                      {0, "→ 4.21.0: reached"},
		"cvo-stale-refusal":                {0, "→ 4.21.0: reached"},
		"cvo-retarget":                     {0, "→ 4.21.1: reached"},
		"cvo-unverified":                   {1, "proven: release-not-verified"},
		"cvo-not-upgradeable":              {1, "cause: ConfigMap/openshift-config/admin-acks"},
		"cvo-not-upgradeable --confirm 5m": {0, "→ 4.21.0: reached"},
		"cvo-operator-unavailable":         {3, "cause: ClusterOperator/ingress"},
		"mco-install":                      {3, "the recording ends before"},
		"mco-healthy":                      {0, "→ 4.21.0: reached"},
		"mco-budget":                       {1, "cause: PodDisruptionBudget/shop/db"},
		"mco-budget --confirm 5m":          {0, "→ 4.21.1: reached"},
		"mco-canary-retarget":              {0, "→ 4.21.3: reached"},
		"mco-gate-paused":                  {0, "→ 4.22.0"},
		"mco-gate-paused --to 4.22.0":      {0, "→ 4.22.0"},
		"mco-os-fails":                     {0, "→ 4.22.0: reached"},
	} {
		t.Run(arguments, func(t *testing.T) {
			u := newUser(t)
			trace, flags, _ := strings.Cut(arguments, " ")
			stdout, _ := u.hopcheck(want.code, "replay "+corpus.Path(t, "traces", trace+".jsonl")+" "+flags)
			u.Expect(stdout).To(ContainSubstring(want.says))
		})
	}
}

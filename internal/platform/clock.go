package platform

import "time"

// The platform's own clocks.
const (
	// SlowOperator is when the cluster-version operator says "longer than expected".
	SlowOperator = 30 * time.Minute
	// SlowMachineConfig is the same for machine-config, which reboots the masters.
	SlowMachineConfig = 90 * time.Minute
	// DegradedOperator is how long the cluster-version operator bears a Degraded operator.
	DegradedOperator = 40 * time.Minute
	// UnavailableOperator is when `oc adm upgrade status` calls an unavailable operator an error.
	UnavailableOperator = 20 * time.Minute
	// DrainDeadline is when a drain marks its node Degraded.
	DrainDeadline = time.Hour
	// ProgressDeadline is a Deployment's default, and also the time a pool gets for each node.
	ProgressDeadline = 10 * time.Minute
	// InstallDeadline is about how long the installer waits for the bootstrap and then for the operators.
	InstallDeadline = 90 * time.Minute
	// OLMResync is how long OLM can sit idle between two hops of an operator.
	OLMResync = 15 * time.Minute
	// APIServerStart is how long a starting API server may answer 403 and 404 for what it will soon serve.
	APIServerStart = time.Minute
)

// Simulate gives what a span of a real cluster's time lasts on a simulated one: a second for
// each minute, and at least five seconds so that a busy machine does not look like a fault.
func Simulate(span time.Duration) time.Duration {
	return max(span/60, 5*time.Second)
}

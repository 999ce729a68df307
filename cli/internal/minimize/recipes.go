package minimize

import (
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
)

// The rules that are named in more than one place.
const (
	ruleUnschedulable = "pod-unschedulable"
	ruleStranded      = "pod-has-nowhere-to-go"
	ruleQuota         = "quota-exceeded"
)

// Why a cause has no recipe.
const (
	inAProgram = "it depends on what a container does, and a scenario's placeholder workloads run none of the cluster's programs"
	onAMachine = "it is a fault of a machine or its network, which no manifest can reproduce"
	inACatalog = "it depends on an operator's bundle, which neither the capture nor the local cluster's catalog holds"
	inARelease = "it depends on the release or on the cluster's history, which no manifest can reproduce"
	noObject   = "the diagnosis names no object that a scenario could create to reproduce it"
)

// recipes gives, for each rule, what writes the objects that bring its cause about. Each sets the root, or else an obstacle.
func recipes() map[string]func(*draft) {
	return map[string]func(*draft){
		"budget-blocks-drain":       (*draft).pdb,
		"budgets-overlap":           (*draft).overlappingPDBs,
		"pod-will-not-terminate":    (*draft).heldPod,
		"webhook-rejects-writes":    (*draft).webhook,
		ruleQuota:                   (*draft).quota,
		ruleUnschedulable:           (*draft).unschedulable,
		ruleStranded:                (*draft).unschedulable,
		"image-cannot-be-pulled":    (*draft).unpullableImage,
		"referenced-object-missing": (*draft).missingAccount,
		"volume-unusable":           (*draft).unusableClaim,
		"rollout-unfinished":        (*draft).pausedRollout,
		"node-cordoned":             (*draft).cordon,
		"pool-paused":               (*draft).pausedPool,
		"machine-config-invalid":    (*draft).invalidConfig,
		"admin-ack-missing":         (*draft).adminGate,
		"upgrade-gate":              (*draft).overrides,
		"release-refused":           (*draft).refusedPath,
		"operator-caps-version":     (*draft).versionCap,
		"catalog-unhealthy":         (*draft).catalog,
		"subscription-unresolvable": (*draft).unresolvable,
	}
}

// obstacles lists the rules without a recipe, by their reason. Any other has noObject.
func obstacles() map[string][]string {
	return map[string][]string{
		inAProgram: {
			"container-crash-loops", "job-failed", "pod-not-ready", "permission-denied", "config-rejected", "vm-cannot-migrate",
			"api-service-unavailable", "operator-unfinished", "operand-unfinished", "proxy-not-passed-on",
		},
		onAMachine: {
			"node-not-ready", "node-lost", "node-impaired", "csr-pending",
			"machine-cannot-join", "unexpected-on-disk-state", "os-update-fails",
			"boot-partition-full", "os-image-build-failed", "node-pool-stuck", "static-pod-not-replaced", "kubelet-too-old",
		},
		inACatalog: {
			"install-plan-failed", "install-plan-withheld", "bundle-unpack-failed",
			"immutable-selector", "orphaned-csv", "crd-blocks-install",
			"operator-has-no-path", "extension-not-installed", "operator-install-unfinished",
		},
		inARelease: {"release-not-verified", "not-backfilled", "rendered-config-missing", "update-not-recommended"},
	}
}

func (d *draft) followRecipe() {
	if d.cause.Management {
		d.obstacle = "it is on the management cluster, and a scenario's tests act on the hosted one"
		return
	}
	if recipe, known := recipes()[d.cause.Rule]; known {
		recipe(d)
		return
	}
	d.obstacle = noObject
	for reason, rules := range obstacles() {
		if slices.Contains(rules, d.cause.Rule) {
			d.obstacle = reason
		}
	}
}

// isSameCause reports whether a run's cause is the one to reproduce: it has the same root and rule, and comes about in the same way.
func (d *draft) isSameCause(found diagnose.Cause) bool {
	if d.root.Name == "" {
		found.Object.Name = ""
	}
	// A preflight predicts it under the one rule, and a hop shows it under the other.
	family := func(rule string) string { return strings.Replace(rule, ruleStranded, ruleUnschedulable, 1) }
	var ways []string
	switch family(d.cause.Rule) {
	case ruleUnschedulable:
		ways = []string{
			"nodeSelector ", "the required node affinity", "the taint ", "more than a whole node", "pod anti-affinity", "lack of free",
		}
	case ruleQuota:
		ways = []string{"exceeded quota", "must specify"}
	}
	lost := func(way string) bool {
		return strings.Contains(d.cause.Summary, way) && !strings.Contains(found.Summary, way)
	}
	return found.Object == d.root && family(found.Rule) == family(d.cause.Rule) && !slices.ContainsFunc(ways, lost)
}

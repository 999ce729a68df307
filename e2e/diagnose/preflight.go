package diagnose

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Offers says how far the cluster's list of updates is to be trusted.
type Offers string

const (
	// OffersCurrent makes a target that is not recommended a blocker.
	OffersCurrent Offers = "current"
	// OffersStale makes it a warning, as suits a capture.
	OffersStale Offers = "stale"
	// OffersIgnored leaves it to the driver, which can switch the channel and wait.
	OffersIgnored Offers = "ignored"
)

// Intent is a hop that has not been asked for yet.
type Intent struct {
	Hop    scenario.Hop `json:"hop"`
	Offers Offers       `json:"offers"`
	// Paused names the pools that are meant to stay behind, besides those that the hop itself pauses.
	Paused []string `json:"paused,omitempty"`
	// Rules are a user's own, and may be nil.
	Rules *rules.Set `json:"rules,omitempty"`
}

// Forecast says what would stop a hop.
type Forecast struct {
	SchemaVersion int `json:"schemaVersion"`
	// Verdict is "passed", "failed", or "error" if there was too little to look at.
	Verdict string `json:"verdict"`
	// Causes are the blockers. Warnings may slow or disturb the hop.
	Causes   []Cause `json:"causes"`
	Warnings []Cause `json:"warnings"`
	Reason   string  `json:"reason,omitempty"`
	From     string  `json:"from,omitempty"`
	To       string  `json:"to"`
	// Minor is true if the checks for a minor hop applied.
	Minor     bool     `json:"minor"`
	Unchecked []string `json:"unchecked"`
	// Uncovered are the causes that the cluster is stuck on already, and that no check of the preflight finds.
	// WithUncovered sets them.
	Uncovered []Cause `json:"uncovered,omitempty"`
}

// WithUncovered gives the forecast with those causes of a diagnosis of the same cluster that it does not mention.
func (f Forecast) WithUncovered(diagnosis Diagnosis) Forecast {
	findings := slices.Concat(f.Causes, f.Warnings)
	f.Uncovered = slices.DeleteFunc(diagnosis.StuckOn(), func(cause Cause) bool {
		return slices.ContainsFunc(findings, func(finding Cause) bool {
			return finding.Object == cause.Object && finding.Rule == cause.Rule
		})
	})
	return f
}

// forecast is the state of one call of Preflight. It applies the diagnosis rules to objects that are not in trouble yet.
type forecast struct {
	*walk
	Intent
	goals    converge.Results
	from, to release.Version
	minor    bool

	blockers, warnings []Cause
}

// add records causes as blockers, or else as warnings.
func (f *forecast) add(blocks bool, causes ...Cause) {
	for _, cause := range causes {
		if len(cause.Chain) == 0 {
			cause.Chain = []Link{{Object: cause.Object, Fact: "as it is before the hop"}}
		}
		cause.Blocking = blocks
		if blocks {
			f.blockers = append(f.blockers, cause)
		} else {
			cause = cause.graded(Suspect)
			f.warnings = append(f.warnings, cause)
		}
	}
}

// Preflight says what will stop a hop. Give it a snapshot that has been through WithGates.
func Preflight(cluster *snapshot.Snapshot, intent Intent) Forecast {
	target := converge.Target{Rules: intent.Rules}
	goals := converge.Judge(cluster, target)
	f := &forecast{walk: newWalk(cluster, target, goals), Intent: intent, goals: goals}
	f.resolveVersions()
	answer := Forecast{SchemaVersion: 1, Verdict: "passed", From: f.from.String(), To: intent.Hop.To, Minor: f.minor, Unchecked: []string{}}
	for _, check := range []struct {
		what  string
		needs []string
		run   func()
	}{
		{"the offered updates and the update's preconditions", []string{"ClusterVersion"}, f.releaseChecks},
		{"admin gates that the ClusterVersion does not mention", []string{"ConfigMap"}, nil},
		{"the operators' own health", []string{"ClusterOperator"}, f.operatorHealth},
		{"operators that limit the OpenShift version", []string{"ClusterServiceVersion"}, f.versionCapChecks},
		{"removed APIs in use", []string{"APIRequestCount"}, f.removedAPIs},
		{"status fields that old clusters lack", []string{"Infrastructure"}, f.statusFields},
		{"MachineConfigPools", []string{"MachineConfigPool"}, f.poolChecks},
		{"nodes and kubelet skew", []string{"Node"}, f.nodeChecks},
		{"PodDisruptionBudgets", []string{"PodDisruptionBudget"}, f.pdbChecks},
		{"VMs", []string{"VirtualMachineInstance"}, f.vmChecks},
		{"whether evicted pods fit another node", []string{"Pod", "Node"}, f.podChecks},
		{"quotas", []string{"ResourceQuota"}, f.quotaChecks},
		{"webhooks", []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}, f.webhookChecks},
	} {
		if check.run != nil {
			check.run()
		}
		for _, kind := range check.needs {
			if coverage := cluster.Coverage(kind); !coverage.Seen() && coverage != snapshot.NotServed {
				answer.Unchecked = append(answer.Unchecked, fmt.Sprintf("%s: %s are %s", check.what, snapshot.Resource(kind), coverage))
			}
		}
	}
	f.operandHealth()
	f.add(true, f.matchUserRules(intent.Rules, rules.Blocker)...)
	answer.Unchecked = slices.Concat(answer.Unchecked, f.uncheckedRules(intent.Rules), f.neverChecked())
	answer.Causes = mergeCauses(f.blockers)
	blocking := map[snapshot.Ref]string{}
	for _, blocker := range answer.Causes {
		blocking[blocker.Object] = blocker.Rule
	}
	answer.Warnings = slices.DeleteFunc(mergeCauses(f.warnings), func(warning Cause) bool {
		return blocking[warning.Object] == warning.Rule
	})
	for _, warning := range mergeCauses(f.matchUserRules(intent.Rules, rules.Warning)) {
		answer.Warnings = append(answer.Warnings, warning.graded(Suspect))
	}
	if len(answer.Causes) > 0 {
		answer.Verdict = "failed"
		return answer
	}
	answer.Reason = f.missingData()
	if answer.Reason != "" {
		answer.Verdict = "error"
	}
	return answer
}

func (f *forecast) resolveVersions() {
	wanted, _ := f.Hop.Release() // the zero release stands for the newest
	f.to = wanted.Version
	cv := f.cluster.Version()
	if cv == nil {
		for _, node := range snapshot.All[*corev1.Node](f.cluster) {
			if kubelet, err := release.Parse(node.Status.NodeInfo.KubeletVersion); err == nil &&
				release.IsKubernetes(f.Hop.To) && kubelet.Compare(f.from) > 0 {
				f.from = kubelet
			}
		}
	} else {
		f.from, _ = release.Parse(cv.Status.Desired.Version)
	}
	if cv != nil && f.to.IsZero() && f.Hop.To != scenario.Multi {
		for _, listed := range cv.Status.AvailableUpdates {
			if version, err := release.Parse(listed.Version); err == nil && version.Compare(f.to) > 0 &&
				(wanted.Image == "" || release.SameImage(wanted.Image, listed.Image)) {
				f.to = version
			}
		}
	}
	f.minor = !f.from.IsZero() && !f.to.IsZero() && f.to.Minor().Compare(f.from.Minor()) > 0
}

func (f *forecast) neverChecked() (lines []string) {
	if f.to.IsZero() && f.Hop.To != scenario.Multi {
		lines = append(lines, "whatever blocks only a minor update, since the target's version is not known")
	}
	if f.cluster.Coverage("Pod") == snapshot.Partial {
		lines = append(lines, "pods outside the captured namespaces; add them with `oc adm inspect ns/NAME`")
	}
	for _, damage := range f.cluster.Damage() {
		lines = append(lines, damage.File+": "+damage.Problem)
	}
	return append(lines, "the release itself: its signature, its images, and its own bugs")
}

// missingData says why the lack of a blocker is no answer, or gives "".
func (f *forecast) missingData() string {
	if reason := unreadable(f.cluster); reason != "" {
		return reason
	}
	forbidden := func(kind string) bool { return f.cluster.Coverage(kind) == snapshot.Forbidden }
	switch {
	case f.from.IsZero():
		return "the cluster's own version is not known; give a capture with its ClusterVersion, or for Kubernetes its nodes"
	case slices.ContainsFunc([]string{"Node", "Pod", "PodDisruptionBudget", "MachineConfigPool"}, forbidden):
		return "forbidden to read " + listFirst(f.cluster.Forbidden(), 5) + "; use an account with the cluster-reader role"
	}
	needed := []converge.Goal{converge.Nodes}
	if isOpenShift(f.cluster) {
		needed = append(needed, converge.Operators, converge.Pools)
	}
	return unseen(f.cluster, slices.DeleteFunc(f.goals.In(converge.Unknown), func(goal converge.Result) bool {
		return !slices.Contains(needed, goal.Goal)
	}))
}

// operatorHealth warns, and does not block: the update may be the cure.
func (f *forecast) operatorHealth() {
	for _, operator := range snapshot.All[*configv1.ClusterOperator](f.cluster) {
		if platform.OperatorCondition(operator, "Available").False() || platform.OperatorCondition(operator, "Degraded").True() {
			f.add(false, f.explain(snapshot.RefTo(operator))...)
		}
	}
}

// operandHealth only warns too, since the update may fix the operand.
func (f *forecast) operandHealth() {
	for _, blocker := range f.goals.Of(converge.Operands).Blockers {
		f.add(false, f.explain(blocker.Object)...)
	}
}

func (f *forecast) statusFields() {
	if f.to.IsZero() || f.cluster.Version() == nil {
		return
	}
	for _, blocker := range converge.Judge(f.cluster, converge.Target{Version: f.to.String()}).Of(converge.Infrastructure).Blockers {
		f.add(false, found(ruleNotBackfilled, Suspect, blocker.Object, "%s%s", blocker.Fact, f.bornAtNote()).
			fix("the update should fill it in; if it does not, set the field on the status subresource"))
	}
}

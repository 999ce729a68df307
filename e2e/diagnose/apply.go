package diagnose

import (
	"regexp"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// The cluster-version operator's condition names the manifest that it cannot apply, and only its log says why.
	unappliedManifest = regexp.MustCompile(`Could not update (\w+ "[^"]+")`)
	ownStatusError    = regexp.MustCompile(`Error handling ` + platform.VersionNamespace + `/`)
)

func (w *walk) versionOperatorPods() []snapshot.Ref {
	return w.runningPods(platform.VersionNamespace, "cluster-version-operator")
}

// unapplied explains the manifests that a Failing condition names. The update goes no further until they are applied.
func (w *walk) unapplied(cv *configv1.ClusterVersion, failing platform.Condition) (causes []Cause) {
	pods := w.versionOperatorPods()
	c := w.complaintOf(failing, true)
	for _, match := range unappliedManifest.FindAllStringSubmatch(failing.Message, -1) {
		aboutIt := func(e sourcedError) bool { return strings.Contains(e.Text, match[1]) }
		causes = append(causes, w.refusalInLogs(c, aboutIt, pods...)...)
	}
	if len(causes) == 0 {
		causes = w.fromMessage(c)
	}
	if !unappliedManifest.MatchString(failing.Message) {
		return causes
	}
	for i := range causes {
		causes[i] = causes[i].needingLogs(pods...)
	}
	if len(causes) == 0 {
		return w.unfinishedVersion(cv)
	}
	return causes
}

// unfinishedVersion explains an update that names nothing at fault, by the cluster-version operator's log if it can.
func (w *walk) unfinishedVersion(cv *configv1.ClusterVersion) []Cause {
	failing := platform.VersionCondition(cv, "Failing")
	progressing := platform.VersionCondition(cv, "Progressing")
	condition := progressing
	since := latest(progressing.Since, w.lastOperatorChange())
	grace := platform.SlowOperator
	if failing.True() {
		// Failing outlives a recovery until the operator's next pass.
		condition = failing
		since = latest(failing.Since, w.lastOperatorChange())
		grace = platform.UnavailableOperator
	} else if !progressing.True() {
		since = time.Time{} // nothing records when a request was made
	}
	general := found(ruleVersionUnfinished, w.byClock(since, grace), snapshot.RefTo(cv), "%s", condition).
		fix("read the cluster-version operator's log for the manifest that it is on").
		withCommands(oc(platform.VersionNamespace, "logs", "deployment/cluster-version-operator"))
	if !failing.True() && !w.past(since, platform.ProgressDeadline/2) {
		return general.list()
	}
	// An operator that cannot write its own status cannot say that it is failing.
	pods, c := w.versionOperatorPods(), w.complaintOf(condition, true)
	stopsIt := func(e sourcedError) bool {
		return ownStatusError.MatchString(e.Text) || strings.Contains(e.Text, "error running apply")
	}
	if causes := w.refusalInLogs(c, stopsIt, pods...); len(causes) > 0 {
		return causes
	}
	general = w.quoteLogs(general, time.Time{}, pods...)
	if !failing.True() {
		return general.list()
	}
	return w.followNamedObject(general, c)
}

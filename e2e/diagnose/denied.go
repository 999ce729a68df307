package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// denialLife is how long a logged denial counts. A controller retries a list at least once a minute.
const denialLife = 2 * time.Minute

var deniedRequest = regexp.MustCompile(`User \\?"system:serviceaccount:([^:"]+):([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)`)

// denied explains an RBAC denial in a message. It is not proven, since during an update a role can arrive after its pod.
func (w *walk) denied(message string, since time.Time) []Cause {
	match := deniedRequest.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	return deniedCause(match, w.byClock(since, platform.ProgressDeadline)).list()
}

func deniedCause(match []string, certainty grading) Cause {
	account := snapshot.Ref{Kind: "ServiceAccount", Namespace: match[1], Name: match[2]}
	verb := match[3]
	resource := match[4]
	return found(ruleDenied, certainty, account, "it is forbidden to %s %s", verb, resource).
		fix("bind a role that allows it; if an operator should have made that role, check that the operator itself has that permission").
		withCommands(oc("", "auth", "can-i", "--as=system:serviceaccount:"+account.Namespace+":"+account.Name, "--", verb, resource)).
		repeating(match[0])
}

// loggedDenial finds a recent 403, about a resource if that is not "", in a pod's logs. Such a pod
// is Running and ready, so nothing in the API shows it.
func (w *walk) loggedDenial(pod snapshot.Ref, resource string) []string {
	for _, log := range w.cluster.Logs(pod.Namespace) {
		for _, line := range slices.Backward(log.Lines) {
			stamp, _, _ := strings.Cut(line, " ")
			at, _ := time.Parse(time.RFC3339Nano, stamp) // a line without a time counts as recent
			match := deniedRequest.FindStringSubmatch(line)
			if log.Pod.Name == pod.Name && match != nil && !w.past(at, denialLife) && strings.HasPrefix(match[4], resource) {
				return match
			}
		}
	}
	return nil
}

// orDenied replaces a general cause with a denial in the logs of some pods.
func (w *walk) orDenied(general Cause, pods []snapshot.Ref) Cause {
	for _, pod := range pods {
		if match := w.loggedDenial(pod, ""); match != nil {
			denial := deniedCause(match, grade{general.Certainty, general.Until}).needingLogs(pods...)
			return w.through(pod, "logs that it is forbidden", denial.list())[0]
		}
	}
	return general
}

package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/order"
)

const (
	// repeatSpan is how long an error must go on before it is more than a race between two controllers.
	repeatSpan = 2 * time.Minute
	// retryGap is longer than the pauses of the retry loops that are followed here.
	retryGap = 5 * time.Minute
	// logRounds is how often the logs that were read may lead to further logs.
	logRounds = 3
)

var fatalError = regexp.MustCompile(`(?i)\b(fatal|panic|failed to run)\b`)

// WantedLogs gives the objects whose logs could take the causes further.
func WantedLogs(causes []Cause) []snapshot.Ref {
	var wanted []snapshot.Ref
	for _, cause := range causes {
		for _, ref := range cause.Logs {
			if !cause.Management && !slices.Contains(wanted, ref) {
				wanted = append(wanted, ref)
			}
		}
	}
	return wanted
}

// WithLogs gives the snapshot with the logs that its diagnosis needs, and no others.
// They come from the cluster of config, or with a nil config from the files of the capture.
func WithLogs(ctx context.Context, cluster *snapshot.Snapshot, config *rest.Config, question Question) (*snapshot.Snapshot, error) {
	var read []snapshot.Ref
	for range logRounds {
		causes := Causes(cluster, question.Target, converge.Judge(cluster, question.Target))
		wanted := slices.Concat(WantedLogs(causes), RuleLogs(cluster, question.Target.Rules))
		wanted = slices.DeleteFunc(wanted, func(ref snapshot.Ref) bool { return slices.Contains(read, ref) })
		if len(wanted) == 0 {
			break
		}
		read = append(read, wanted...)
		var err error
		cluster, err = cluster.WithLogs(ctx, config, read)
		if err != nil {
			return nil, err
		}
	}
	return cluster, nil
}

// sourcedError is an error, and the log that it is in.
type sourcedError struct {
	snapshot.LoggedError
	source    snapshot.Ref
	container string
	previous  bool
}

// repeats reports an error that came again after more than a moment. In a log without times, any second one counts.
func (w *walk) repeats(e sourcedError) bool {
	return e.Count > 1 && (e.Last.IsZero() || e.Last.Sub(e.First) >= w.grace(repeatSpan))
}

// loggedWithin reports an error that occurred shortly before the logs were read, whatever time they are judged at.
func (w *walk) loggedWithin(e sourcedError, span time.Duration) bool {
	readAt := cmp.Or(w.cluster.CapturedAt(), w.cluster.Time())
	return e.Last.IsZero() || readAt.Sub(e.Last) <= w.grace(span)
}

// logsOf gives those of a pod's containers, or of a node's services.
func (w *walk) logsOf(source snapshot.Ref) []snapshot.Log {
	return slices.DeleteFunc(w.cluster.Logs(source.Namespace), func(log snapshot.Log) bool {
		sameNode := source.Kind == "Node" && log.Pod.Kind == "Node" && logline.SameHost(log.Pod.Name, source.Name)
		return log.Pod != source && !sameNode
	})
}

// errorsOf gives the errors in the logs of pods and nodes, each log's in the order in which they last occurred.
func (w *walk) errorsOf(sources ...snapshot.Ref) (all []sourcedError) {
	for _, source := range sources {
		for _, log := range w.logsOf(source) {
			for _, e := range log.Errors {
				if e.Pattern != "" {
					continue
				}
				e.First = logline.InYearOf(e.First, w.cluster.Time())
				e.Last = logline.InYearOf(e.Last, w.cluster.Time())
				all = append(all, sourcedError{LoggedError: e, source: source, container: log.Container, previous: log.Previous})
			}
		}
	}
	return all
}

// repeatedErrors gives the errors that still repeat. Those that are like a message come first, and then the commonest.
func (w *walk) repeatedErrors(message string, sources ...snapshot.Ref) []sourcedError {
	repeated := slices.DeleteFunc(w.errorsOf(sources...), func(e sourcedError) bool {
		return e.previous || !w.repeats(e) || !w.loggedWithin(e, eventLife)
	})
	slices.SortStableFunc(repeated, func(a, b sourcedError) int {
		return cmp.Or(order.TrueFirst(logline.Alike(a.Text, message), logline.Alike(b.Text, message)),
			b.Count-a.Count, a.First.Compare(b.First))
	})
	return repeated
}

// quoteLogs adds to a cause what the logs of pods and nodes say, and asks for those logs. It quotes the errors that repeat and
// the one that came just before them. If since is set, it also quotes the first fatal or rpm-ostree error after that time.
func (w *walk) quoteLogs(cause Cause, since time.Time, sources ...snapshot.Ref) Cause {
	const repeatsQuoted = 2
	cause = cause.needingLogs(sources...)
	repeated := w.repeatedErrors(cause.Summary, sources...)
	for _, e := range repeated[:min(len(repeated), repeatsQuoted)] {
		cause = cause.quote(fmt.Sprintf("%s repeats (%d times)", e.place(), e.Count), e.Text)
		cause = cause.quote("the first attempt failed with", e.Origin)
	}
	if len(repeated) > 0 && repeated[0].Origin == "" {
		cause = cause.quote("just before that began, it has", w.errorBefore(repeated[0]))
	}
	if len(repeated) > 0 && isGeneral(cause.Rule) && !cause.specificRemedy {
		cause = cause.fix("act on the error that the log repeats, beginning with the first attempt's")
	}
	for _, e := range w.errorsOf(sources...) {
		if !since.IsZero() && !e.Last.Before(since) && (fatalError.MatchString(e.Text) || strings.Contains(e.container, "ostree")) {
			return cause.quote(e.place()+" has", e.Text)
		}
	}
	return cause
}

// errorBefore gives the last error that a log had, and never had again, shortly before another began to repeat.
func (w *walk) errorBefore(repeating sourcedError) (text string) {
	for _, e := range w.errorsOf(repeating.source) {
		gap := repeating.First.Sub(e.Last)
		if e.container == repeating.container && !e.previous && !e.Last.IsZero() && gap >= 0 && gap <= w.grace(retryGap) {
			text = e.Text
		}
	}
	return text
}

func (e sourcedError) place() string {
	if e.source.Kind == "Node" {
		return "the node's " + e.container + " log"
	}
	return "the log of pod " + e.source.Name
}

// exitErrors gives the error with which a container's last run ended, and the first of that run if that is another.
func (w *walk) exitErrors(pod *corev1.Pod, container string) (last, first string) {
	for _, previous := range []bool{true, false} {
		errs := slices.DeleteFunc(w.errorsOf(snapshot.RefTo(pod)), func(e sourcedError) bool {
			return e.container != container || e.previous != previous
		})
		if len(errs) == 0 {
			continue
		}
		last = errs[len(errs)-1].Text
		// A stack trace follows a panic, and its lines look like errors too.
		if i := slices.IndexFunc(errs, func(e sourcedError) bool { return fatalError.MatchString(e.Text) }); i >= 0 {
			last = errs[i].Text
		}
		return last, slices.MinFunc(errs, func(a, b sourcedError) int { return a.First.Compare(b.First) }).Text
	}
	for _, log := range w.logsOf(snapshot.RefTo(pod)) {
		if log.Container == container && log.Final != "" {
			return log.Final, ""
		}
	}
	return "", ""
}

// runningPods gives those of a namespace whose names hold a word.
func (w *walk) runningPods(namespace, word string) (pods []snapshot.Ref) {
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, namespace) {
		if strings.Contains(pod.Name, word) && pod.Status.Phase == corev1.PodRunning {
			pods = append(pods, snapshot.RefTo(pod))
		}
	}
	return pods
}

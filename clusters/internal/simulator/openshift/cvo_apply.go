package openshift

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// pass is what one walk through the payload found.
type pass struct {
	done, total                     int
	unavailable, degraded, updating []string
}

// apply walks the payload. An update stops at the first runlevel that is unfinished; an install,
// and the upkeep of a finished update, do all at once.
func (s *Simulator) apply(ctx context.Context, cv *configv1.ClusterVersion) []error {
	version, err := release.Parse(s.cvo.loaded.Version)
	failures := []error{err, s.serveAPIs(ctx, version)}
	_, completed := platform.Newest(cv)
	ordered := !completed && len(cv.Status.History) > 1
	var found pass
	stopAfter := -1
	for _, component := range s.payload {
		if !component.In(version) {
			continue
		}
		found.total++
		if stopAfter >= 0 && component.Runlevel > stopAfter {
			continue
		}
		// The real operator's walk is in memory too: what it has passed does not hold it again.
		passed := "passed " + component.Name + " " + strconv.Itoa(len(cv.Status.History))
		if _, known := s.Timers[passed]; known && ordered {
			found.done++
			continue
		}
		finished, err := s.applyComponent(ctx, cv, component, &found)
		failures = append(failures, err)
		if finished {
			found.done++
			s.Timers.Held(passed, true)
		} else if ordered {
			stopAfter = component.Runlevel
		}
	}
	s.report(cv, found)
	return failures
}

func (s *Simulator) deployOperator(ctx context.Context, component clusterspec.Component) (rolledOut bool, err error) {
	if component.Captured {
		s.handed[component.Name], err = release.Parse(s.cvo.build)
		return true, err
	}
	host, operand := s.operatorOf(component)
	if s.management == nil && s.spec.Cluster.Proxy != nil {
		operand.Annotations = map[string]string{platform.InjectProxyAnnotation: operand.Name}
		operand.Env = s.proxyVariables()
	}
	return host.Deploy(ctx, s.built(component, operand, s.cvo.loaded.Version), s.cvo.build)
}

func (s *Simulator) applyComponent(
	ctx context.Context, cv *configv1.ClusterVersion, component clusterspec.Component, found *pass,
) (bool, error) {
	version := s.cvo.loaded.Version
	rolledOut, err := s.deployOperator(ctx, component)
	if component.Name == "" || err != nil {
		return rolledOut, err
	}
	operator := snapshot.Get[*configv1.ClusterOperator](s.Cluster, "", component.Name)
	switch {
	case operator == nil:
		return false, s.Client.Create(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{
			Name:            component.Name,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cv, configv1.GroupVersion.WithKind("ClusterVersion"))},
		}})
	case platform.ReportedVersion(operator) == "":
		found.updating = append(found.updating, operator.Name)
	case !platform.OperatorCondition(operator, "Available").True():
		found.unavailable = append(found.unavailable, operator.Name)
	case !platform.OperatorCondition(operator, "Degraded").False():
		found.degraded = append(found.degraded, operator.Name)
	case platform.ReportedVersion(operator) != version:
		found.updating = append(found.updating, operator.Name)
	default:
		return true, nil
	}
	return false, nil
}

// about gives the reason and the sentence with which the real operator names operators in a state.
func about(names []string, reason, state string) complaint {
	if len(names) == 1 {
		return complaint{"ClusterOperator" + reason, fmt.Sprintf("Cluster operator %s is %s", names[0], state)}
	}
	return complaint{"ClusterOperators" + reason, fmt.Sprintf("Cluster operators %s are %s", strings.Join(names, ", "), state)}
}

func (s *Simulator) report(cv *configv1.ClusterVersion, found pass) {
	status, entry := conditions{&cv.Status.Conditions}, &cv.Status.History[0]
	if found.done == found.total && entry.State != configv1.CompletedUpdate {
		entry.State, entry.CompletionTime = configv1.CompletedUpdate, new(metav1.Now())
		status.set("Available", true, "", "Done applying "+entry.Version)
	}
	completed := entry.State == configv1.CompletedUpdate
	degradedFor := s.Timers.Held("degraded operators", len(found.degraded) > 0)
	var failure complaint
	switch {
	case len(found.unavailable) > 0:
		failure = about(found.unavailable, "NotAvailable", "not available")
	case len(found.degraded) > 0 && (completed || degradedFor > platform.Simulate(platform.DegradedOperator)):
		failure = about(found.degraded, "Degraded", "degraded")
	}
	waiting, slow := s.waitingOn(found)
	if slow && !completed && failure.reason == "" {
		status.setStatus("Failing", configv1.ConditionUnknown, "SlowClusterOperator", strings.TrimPrefix(waiting.message, ", "))
	} else {
		status.set("Failing", failure.reason != "", failure.reason, failure.message)
	}
	summary := strings.Replace(failure.message, "Cluster", "the cluster", 1)
	switch {
	case completed && failure.reason != "":
		status.set("Progressing", false, failure.reason, fmt.Sprintf("Error while reconciling %s: %s", entry.Version, summary))
	case completed:
		status.set("Progressing", false, "", "Cluster version is "+entry.Version)
	case failure.reason != "":
		status.set("Progressing", true, failure.reason, fmt.Sprintf("Unable to apply %s: %s", entry.Version, summary))
	default:
		status.set("Progressing",
			true, waiting.reason, fmt.Sprintf("Working towards %s: %s%s", entry.Version, s.share(found), waiting.message))
	}
}

func (s *Simulator) share(found pass) string {
	percent := fmt.Sprintf("%d%% complete", 100*found.done/found.total)
	if !s.cvo.atLeast(7) {
		return percent
	}
	return fmt.Sprintf("%d of %d done (%s)", found.done, found.total, percent)
}

// waitingOn gives the end of the Progressing message, and whether the wait is longer than expected.
func (s *Simulator) waitingOn(found pass) (complaint, bool) {
	names := strings.Join(found.updating, ", ")
	switch {
	case len(found.degraded) > 0:
		return complaint{
			about(found.degraded, "Degraded", "").reason, ", waiting up to 40 minutes on " + strings.Join(found.degraded, ", "),
		}, false
	case len(found.updating) == 0:
		return complaint{}, false
	case !s.cvo.atLeast(8):
		return complaint{about(found.updating, "NotAvailable", "").reason, ", waiting on " + names}, false
	}
	waiting := complaint{about(found.updating, "Updating", "").reason, ", waiting on " + names}
	limit := platform.SlowOperator
	if names == platform.MachineConfigName {
		limit = platform.SlowMachineConfig
	}
	slow := s.cvo.atLeast(16) && s.Timers.Held("waiting "+names+s.cvo.loaded.Image, true) > platform.Simulate(limit)
	if slow {
		waiting.message += fmt.Sprintf(" over %.0f minutes which is longer than expected", limit.Minutes())
	}
	return waiting, slow
}

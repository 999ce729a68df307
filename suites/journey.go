package suites

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/workload"
)

const findingsShown = 20

// journeyCheck is a check on a hop as a whole. Its failure does not stop the run.
type journeyCheck struct {
	name, title, label, remedy string
	judge                      func(context.Context, monitor.Journey) (monitor.Verdict, error)
}

func pure(judge func(monitor.Journey) monitor.Verdict) func(context.Context, monitor.Journey) (monitor.Verdict, error) {
	return func(_ context.Context, j monitor.Journey) (monitor.Verdict, error) { return judge(j), nil }
}

func (r *run) journeyChecks(s *step) []journeyCheck {
	checks := slices.Concat(r.workloadChecks(s), r.disruptionChecks(s))
	invariant := func(name, title, remedy string, judge func(monitor.Journey) monitor.Verdict) {
		checks = append(checks, journeyCheck{name, title, "invariants", remedy, pure(judge)})
	}
	for _, known := range monitor.Invariants() {
		invariant(known.Name, known.Title, known.Remedy, known.Judge)
	}
	if s.hop.ProveGate {
		invariant(exception.GateCheck, "Admin gate blocks the hop until acknowledged", "check that the release has a gate, and that nobody acknowledged it before",
			func(monitor.Journey) monitor.Verdict { return *s.Gate })
	}
	if len(s.hop.Unpause) > 0 {
		invariant(exception.RebootsCheck, "Nodes of paused pools reboot once", "find in the timeline what else rebooted the node", func(j monitor.Journey) monitor.Verdict {
			return r.rebootedOnce(s, j.Cluster)
		})
	}
	for i := range checks {
		checks[i].title = "[sig-hopcheck] " + checks[i].title
	}
	return checks
}

func (r *run) rebootedOnce(s *step, cluster *snapshot.Snapshot) (verdict monitor.Verdict) {
	for _, pool := range s.From.Paused {
		first := s.number
		for first > 1 && slices.Contains(r.steps[first-1].Target.Paused, pool) {
			first--
		}
		if !slices.Contains(s.Target.Paused, pool) {
			verdict.Findings = append(verdict.Findings, r.recorder.Since(r.steps[first].record.Started).RebootedOnce(cluster, pool)...)
		}
	}
	return verdict
}

func (r *run) workloadChecks(s *step) (checks []journeyCheck) {
	builtIn := func(title string, judge func(context.Context, monitor.Journey) (monitor.Verdict, error)) {
		checks = append(checks, journeyCheck{exception.SurvivalCheck, title, "survival", "read the object's events, and the audit log",
			func(ctx context.Context, j monitor.Journey) (monitor.Verdict, error) {
				if reason := r.workloads.Absent(); reason != "" {
					return monitor.Skip("%s", reason), nil
				}
				return judge(ctx, j)
			}})
	}
	for _, kind := range workload.Kinds() {
		builtIn(kind+" survives", func(ctx context.Context, j monitor.Journey) (monitor.Verdict, error) {
			return r.workloads.Survived(ctx, j.Cluster, kind)
		})
	}
	builtIn("New Job schedules and finishes", pure(func(j monitor.Journey) monitor.Verdict { return r.workloads.JobFinished(j.Cluster, s.number) }))
	builtIn("Volume keeps its data", pure(func(j monitor.Journey) monitor.Verdict { return r.workloads.DataKept(j.Cluster, s.number) }))
	for i, assertion := range r.scenario.Workloads.Assertions {
		checks = append(checks, journeyCheck{exception.AssertionCheck, fmt.Sprintf("Assertion %d holds for %s %s", i+1, assertion.Kind, assertion.Name), "survival",
			"compare the object with the scenario's expression", func(ctx context.Context, j monitor.Journey) (monitor.Verdict, error) {
				return r.workloads.Asserted(ctx, assertion, s.Target.Release(j.Cluster).Version, r.timings().Confirm)
			}})
	}
	return append(checks, journeyCheck{exception.MarksCheck, "Nodes keep their labels and taints", "survival", "find in the audit log who changed the node",
		pure(func(j monitor.Journey) monitor.Verdict { return s.Marks.Kept(j.Cluster) })})
}

func (r *run) disruptionChecks(s *step) (checks []journeyCheck) {
	settings := r.scenario.Disruption
	for _, backend := range append([]scenario.URL{{Name: monitor.API, Budget: settings.API}, {Name: monitor.Workload, Budget: settings.Workload}}, settings.URLs...) {
		for _, connection := range []string{monitor.NewConnections, monitor.ReusedConnections} {
			checks = append(checks, journeyCheck{exception.DisruptionCheck, fmt.Sprintf("Disruption of %s on %s connections is within budget", backend.Name, connection),
				"disruption", "find in the timeline what was down or restarting during the outages", pure(func(j monitor.Journey) monitor.Verdict {
					if err := r.unsampled[backend.Name]; err != nil {
						return monitor.Skip("not sampled: %v", err)
					}
					measured, verdict := j.Disruption(backend.Name, connection, monitor.Budget{Limit: backend.Budget, Excuse: r.outageExcuse(backend.Name, j.Cluster)})
					s.record.Disruption = append(s.record.Disruption, measured)
					return verdict
				})})
		}
	}
	return checks
}

func (r *run) outageExcuse(backend string, cluster *snapshot.Snapshot) string {
	switch {
	case backend == monitor.API && monitor.OneMaster(cluster):
		return "the cluster has one API server"
	case backend == monitor.Workload && r.workloads.Replicas < 2:
		return "only one node takes the workload"
	}
	return ""
}

func (r *run) journeyOf(s *step, cluster *snapshot.Snapshot) monitor.Journey {
	return monitor.Journey{Window: r.recorder.Since(s.record.Started), Cluster: cluster, Limits: r.scenario.Invariants, Redirected: s.Redirect != nil}
}

// judgeJourney judges a hop that has just converged.
func (r *run) judgeJourney(ctx context.Context, s *step) error {
	noAlerts := "the scenario skips it"
	if !r.scenario.Invariants.CriticalAlerts.Skip {
		noAlerts = ""
		if err := r.recorder.ReadAlerts(ctx, r.config, s.status.Cluster, s.record.Started); err != nil {
			noAlerts = "the alerts could not be read: " + err.Error()
		}
	}
	j := r.journeyOf(s, s.status.Cluster)
	j.NoAlerts, s.record.Disruption, s.record.UnobservedSeconds = noAlerts, nil, j.Unobserved().Round(time.Millisecond).Seconds()
	for _, check := range r.journeyChecks(s) {
		verdict, err := check.judge(ctx, j)
		if err != nil {
			return fmt.Errorf("%s: %w", check.title, err)
		}
		if gap := j.Unobserved(); gap > 0 {
			verdict.Note = strings.TrimPrefix(fmt.Sprintf("%s; %s of the hop went unobserved", verdict.Note, gap.Round(time.Second)), "; ")
		}
		s.journey[check.title] = r.weigh(s, check, verdict)
	}
	return nil
}

// weigh applies the known issues to a verdict, and keeps the failures that remain as causes.
func (r *run) weigh(s *step, check journeyCheck, verdict monitor.Verdict) report.Check {
	if verdict.Skipped != "" {
		return report.Check{Status: report.CheckSkipped, Message: verdict.Skipped}
	}
	var failures, flakes []string
	for _, finding := range verdict.Findings {
		summary := redact.Text(finding.Message)
		line := finding.Object.String() + ": " + summary
		known := slices.IndexFunc(r.knownIssues, func(issue exception.KnownIssue) bool {
			return issue.Excuses(check.name, finding.Object.String(), summary, s.record.Version, time.Now())
		})
		switch {
		case known >= 0:
			r.result.KnownIssues[known].State = report.IssueUsed
			flakes = append(flakes, fmt.Sprintf("%s [known issue %s]", line, r.knownIssues[known].Link))
		case !finding.Fails:
			flakes = append(flakes, line)
		default:
			// Each is a cause, however many there are, since a gate's waiver must cover them all.
			failures, r.broken = append(failures, line), append(r.broken, diagnose.Cause{
				Rule: check.name, Certainty: diagnose.Proven, Object: finding.Object, Summary: summary, Remedy: check.remedy, Blocking: true,
				Chain: []diagnose.Link{{Object: finding.Object, Fact: "during " + r.title(s)}},
			})
		}
	}
	lines, status := slices.Concat(failures, flakes), report.CheckFlaked
	if len(lines) == 0 {
		return report.Check{Status: report.CheckPassed, Message: verdict.Note}
	} else if len(failures) > 0 {
		status = report.CheckFailed
	}
	if len(lines) > findingsShown {
		lines = append(lines[:findingsShown], fmt.Sprintf("and %d more", len(lines)-findingsShown))
	}
	return report.Check{Status: status, Message: strings.Join(lines, "\n")}
}

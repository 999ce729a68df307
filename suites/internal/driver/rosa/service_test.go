package rosa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	grace = 10 * time.Minute
	// An upgrade starts this long after it was scheduled, and then takes this long.
	delay, duration = 7 * time.Minute, 20 * time.Minute
	// A new channel's versions are listed, and an acknowledged gate counts, only after this long.
	lag          = 2 * time.Minute
	controlPlane = ""
	workers      = "workers"
	firstChannel = "stable-4.17"
)

// service plays ROSA behind the rosa program.
type service struct {
	*WithT
	ctx     context.Context
	cluster *scripted.Cluster
	source  wait.Source
	driver  driver.Driver
	// said is the driver's progress, and changes are the calls that changed something.
	said, changes []string

	program  string
	channel  string
	channels []string
	// edited is when the channel last changed, and acknowledged when the minor's gate was.
	edited, acknowledged time.Time
	// scheduled holds when the upgrade of the control plane, or of a pool, was asked for. Version is what for.
	scheduled map[string]time.Time
	version   string
	// state replaces that of every upgrade. A deaf service schedules nothing, and a broken one fails every call.
	state        string
	deaf, broken bool
	// ignoredDeletes is how many calls of `delete upgrade` exit 0 and do nothing.
	ignoredDeletes int
}

func withService(t *testing.T, test func(s *service)) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{
			WithT: NewWithT(t), ctx: t.Context(), cluster: scripted.OpenShift(t.Context()), scheduled: map[string]time.Time{},
			program: "1.2.64", version: "4.18.3", channel: firstChannel,
			channels: []string{"stable-4.17", "stable-4.18", "fast-4.17", "fast-4.18", "eus-4.18"},
		}
		s.cluster.Edit(func(state sample.Cluster) { state.ClusterVersion().Spec.Channel = firstChannel })
		config, err := s.cluster.Config()
		s.Expect(err).NotTo(HaveOccurred())
		live, err := snapshot.Watch(s.ctx, config, "ClusterVersion")
		s.Expect(err).NotTo(HaveOccurred())
		synctest.Wait()
		s.source = &wait.Live{Live: live}
		s.driver = New(s.run, "demo", s.source, func(step string) { s.said = append(s.said, step) })
		test(s)
	})
}

func (s *service) done(subject string) bool {
	at, scheduled := s.scheduled[subject]
	return scheduled && s.state == "" && time.Since(at) > delay+duration
}

func refuse(message string) (string, error) {
	return "", tool.Failure{Program: "rosa", Code: 1, Output: "ERR: " + message}
}

func (s *service) run(ctx context.Context, args ...string) (string, error) {
	subject := controlPlane
	if slices.Contains(args, workers) {
		subject = workers
	}
	flag := func(name string) string { return args[slices.Index(args, name)+1] }
	switch command := strings.Join(args[:2], " "); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case args[0] == "version":
		return "INFO: " + s.program, nil
	case s.broken:
		return refuse("the token has expired")
	case command == "describe cluster":
		return fmt.Sprintf(`{"channel": %q, "version": {"raw_id": "4.17.5", "channel_group": "stable", "available_channels": ["%s"]}}`,
			s.channel, strings.Join(s.channels, `", "`)), nil
	case command == "edit cluster":
		return s.edit(flag("--channel"))
	case command == "list upgrades":
		return `["` + strings.Join(s.offered(), `", "`) + `"]`, nil
	case command == "list machinepools" && s.done(workers):
		return fmt.Sprintf(`[{"id": "workers", "version": {"raw_id": %q}}]`, s.version), nil
	case command == "list machinepools":
		return `[{"id": "workers", "version": {"raw_id": "4.17.5"}}]`, nil
	case command == "describe upgrade":
		return s.describe(subject), nil
	case command == "delete upgrade" && s.ignoredDeletes > 0:
		s.ignoredDeletes--
		return "", nil
	case command == "delete upgrade":
		delete(s.scheduled, subject)
		return "", nil
	case args[0] == "upgrade":
		return s.schedule(subject, flag("--version"))
	}
	return "", errors.New("unknown command")
}

func (s *service) edit(channel string) (string, error) {
	if !slices.Contains(s.channels, channel) {
		return refuse("Failed to update cluster: no such channel")
	}
	s.channel, s.edited = channel, time.Now()
	s.changes = append(s.changes, "rosa edit cluster --channel "+channel)
	return "", nil
}

// offered has the next minor only in a channel of that minor.
func (s *service) offered() []string {
	if strings.HasSuffix(s.channel, "-4.18") && time.Since(s.edited) > lag {
		return []string{"4.18.3", "4.18.2", "4.17.9"}
	}
	return []string{"4.17.9"}
}

func (s *service) schedule(subject, version string) (string, error) {
	if s.deaf {
		return "WARN: There are no available upgrades", nil
	}
	if !slices.Contains(s.offered(), version) {
		return refuse("Expected a valid version to upgrade cluster to")
	}
	if strings.HasPrefix(version, "4.18.") {
		s.acknowledged = cmp.Or(s.acknowledged, time.Now())
		if time.Since(s.acknowledged) < lag {
			return refuse("failed to schedule upgrade for cluster 'demo': there are missing version gate agreements")
		}
	}
	s.scheduled[subject], s.version = time.Now(), version
	s.changes = append(s.changes, map[string]string{controlPlane: "rosa upgrade cluster", workers: "rosa upgrade machinepool"}[subject])
	return "", nil
}

func (s *service) describe(subject string) string {
	at, scheduled := s.scheduled[subject]
	state := "scheduled"
	switch {
	case !scheduled || s.done(subject):
		return "INFO: No scheduled upgrades"
	case s.state != "":
		state = s.state
	case time.Since(at) > delay:
		state = "started"
	}
	nextRun := at.Add(delay).UTC().Format("2006-01-02 15:04 MST")
	return fmt.Sprintf("ID: 1\nNext Run: %s\nUpgrade State: %s\nVersion: %s\n", nextRun, state, s.version)
}

func (s *service) request(hop scenario.Hop) (converge.Target, error) {
	return s.driver.Request(s.ctx, hop, converge.Target{Version: sample.Version}, grace)
}

func (s *service) upgradeControlPlane() {
	s.cluster.Edit(sample.Cluster.RequestUpdate)
	s.cluster.Accept()
	s.cluster.Complete()
}

// finish upgrades the cluster itself, and reconciles until the driver has no work left, or its work has failed.
func (s *service) finish(target converge.Target) (steps []converge.Step, err error) {
	s.upgradeControlPlane()
	s.Expect(wait.Until(s.ctx, s.source, 2*time.Hour, func(cluster *snapshot.Snapshot) bool {
		steps, err = s.driver.Reconcile(s.ctx, cluster, target)
		return len(steps) == 0 || steps[0].Failed || err != nil
	})).To(Succeed())
	return steps, err
}

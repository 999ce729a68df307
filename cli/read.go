package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

// parseInstant gives a function from a capture's own time to the time to judge it at.
func parseInstant(text string) (func(time.Time) time.Time, error) {
	if offset, err := time.ParseDuration(text); err == nil || text == "" {
		return func(own time.Time) time.Time { return own.Add(offset) }, nil
	}
	instant, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, usage.Errorf("--at %q is not a time; write it like 2024-02-27T16:30:00Z, or +1h", text)
	}
	return func(time.Time) time.Time { return instant }, nil
}

func rulesFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "rules", "",
		"a `file` of your own diagnosis rules, and of health checks for your operators' custom resources")
}

// readForDiagnosis is readCluster with a user's rules in the question, and with the logs that the answer needs.
func readForDiagnosis(command *cobra.Command, kubeconfig clusters.Kubeconfig, paths []string, own *rules.Set) (suites.Reading, error) {
	reading, err := readCluster(command, kubeconfig, paths, own)
	if err != nil {
		return reading, err
	}
	reading.Question.Target.Rules = cmp.Or(own, reading.Question.Target.Rules)
	if len(paths) > 0 {
		defer showProgress(command.ErrOrStderr(), func() string { return "reading the logs that the diagnosis needs" })()
	}
	reading.Cluster, err = diagnose.WithLogs(command.Context(), reading.Cluster, reading.Config, reading.Question)
	return reading, err
}

// readCluster reads captures, or else the live cluster, with all that the rules are about. Only a live one has client settings.
func readCluster(command *cobra.Command, kubeconfig clusters.Kubeconfig, paths []string, own *rules.Set) (suites.Reading, error) {
	named := kubeconfig != clusters.Kubeconfig{}
	switch {
	case len(paths) > 0 && kubeconfig != clusters.Kubeconfig{HostedCluster: kubeconfig.HostedCluster}:
		return suites.Reading{}, usage.Errorf("--kubeconfig and --context are for a live cluster; leave them out to read a capture")
	case len(paths) > 0:
		cluster, err := readCapture(command, snapshot.CaptureReader{HostedCluster: kubeconfig.HostedCluster, Rules: own}, paths)
		if err != nil {
			return suites.Reading{}, err
		}
		return suites.Reading{Cluster: cluster, Question: diagnose.SavedQuestion(cluster)}, nil
	}
	if _, err := kubeconfig.Config(); err != nil && !named {
		return suites.Reading{}, fmt.Errorf("%w; to read a capture give its path, or - for standard input", err)
	}
	defer tuneForReading()()
	reading, err := suites.Read(command.Context(), kubeconfig)
	if err == nil {
		reading.Cluster, err = reading.Cluster.WithRules(command.Context(), reading.Config, own)
	}
	return reading, err
}

func readCapture(command *cobra.Command, reader snapshot.CaptureReader, paths []string) (*snapshot.Snapshot, error) {
	var files atomic.Int64
	reader.Progress = func(string) { files.Add(1) }
	defer showProgress(command.ErrOrStderr(), func() string { return fmt.Sprintf("reading the capture, file %d", files.Load()) })()
	defer tuneForReading()()
	return reader.Read(command.Context(), command.InOrStdin(), paths...)
}

// isRecording takes a run's folder for one only if a moment is asked for, or it has no must-gather.
func isRecording(path string, momentAsked bool) bool {
	_, err := os.Stat(filepath.Join(path, runfolder.MustGather))
	return (momentAsked || err != nil) && suites.IsRecording(path)
}

// readRecording gives a recording's last moment, or the one that --at names. An offset counts from the start, or back from the end.
func readRecording(path, at string) (reading suites.Reading, err error) {
	recording, err := suites.OpenRecording(path)
	if err != nil {
		return reading, err
	}
	when, err := parseInstant(at)
	if err != nil {
		return reading, err
	}
	start, end := recording.Span()
	instant := when(start)
	if at == "" || strings.HasPrefix(at, "-") {
		instant = when(end)
	}
	reading.Cluster, reading.Question, err = recording.At(instant)
	return reading, err
}

// readMoment gives what diagnose is to judge.
func readMoment(command *cobra.Command, kubeconfig clusters.Kubeconfig, paths []string, at string, own *rules.Set) (suites.Reading, error) {
	if len(paths) == 1 && kubeconfig == (clusters.Kubeconfig{}) && isRecording(paths[0], at != "") {
		reading, err := readRecording(paths[0], at)
		reading.Question.Target.Rules = cmp.Or(own, reading.Question.Target.Rules)
		return reading, err
	}
	when, err := parseInstant(at)
	if err != nil {
		return suites.Reading{}, err
	}
	reading, err := readForDiagnosis(command, kubeconfig, paths, own)
	if err == nil {
		reading.Cluster = reading.Cluster.At(when(reading.Cluster.Time()))
	}
	return reading, err
}

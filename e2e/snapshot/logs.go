package snapshot

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	logLinesKept = 200
	logsAtOnce   = 8
	logsTimeout  = 10 * time.Second
)

var tellingLine = regexp.MustCompile(`error when (evicting|waiting for) pod|is forbidden: User`)

// Log is the last lines of a container's log that name a cause which the API does not show.
type Log struct {
	Pod       Ref    `json:"pod"`
	Container string `json:"container"`
	// Lines begin with their time, where the log has one.
	Lines []string `json:"lines"`
}

// telling reports whether a capture's log is worth reading: those of the containers that drain
// nodes and attach volumes.
func telling(container string) bool {
	return container == platform.MachineConfigControllerApp || container == platform.MachineConfigDaemonName || strings.Contains(container, "attacher")
}

func readLog(pod Ref, container string, content io.Reader) (Log, error) {
	log := Log{Pod: pod, Container: container}
	for reader := bufio.NewReaderSize(content, 1<<16); ; {
		// A longer line comes in pieces, which is good enough to search.
		line, _, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return log, nil
		} else if err != nil {
			return log, err
		}
		if tellingLine.Match(line) {
			log.Lines = append(log.Lines[max(len(log.Lines)+1-logLinesKept, 0):], redact.Secrets(string(line)))
		}
	}
}

// Logs gives the logs that the snapshot holds from a namespace.
func (s *Snapshot) Logs(namespace string) []Log {
	return slices.DeleteFunc(slices.Clone(s.logs), func(log Log) bool { return log.Pod.Namespace != namespace })
}

// readLogs gives what it can get. A log adds to a diagnosis, and no verdict depends on having one.
func (a *api) readLogs(ctx context.Context, cluster *Snapshot, pods []Ref) []Log {
	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	var logs []Log
	for _, ref := range pods[:min(len(pods), logsAtOnce)] {
		pod, known := cluster.Find(ref).(*corev1.Pod)
		if !known {
			continue
		}
		endpoint := &kind{namespace: ref.Namespace, resource: "pods/" + ref.Name + "/log"}
		for _, container := range pod.Spec.Containers {
			if body, err := a.open(ctx, endpoint, "v1", url.Values{"container": {container.Name}, "tailLines": {"500"}, "timestamps": {"true"}}); err == nil {
				log, _ := readLog(ref, container.Name, body)
				logs = append(logs, log)
				body.Close()
			}
		}
	}
	return logs
}

// ReadLogs replaces the logs in later snapshots with the present ones of these pods.
func (l *Live) ReadLogs(ctx context.Context, pods []Ref) {
	logs := l.api.readLogs(ctx, l.Snapshot(), pods)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.logs, l.latest = logs, nil
}

// WithLogs gives a snapshot that Read made, with the present logs of these pods.
func (s *Snapshot) WithLogs(ctx context.Context, config *rest.Config, pods []Ref) (*Snapshot, error) {
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	extended := *s
	extended.logs = client.readLogs(ctx, s, pods)
	return &extended, nil
}

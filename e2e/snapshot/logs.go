package snapshot

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const logLinesKept = 200

var tellingLine = regexp.MustCompile(`error when (evicting|waiting for) pod|is forbidden: User`)

// Log is the last lines of a container's log that name a cause which the API does not show.
type Log struct {
	Pod       Ref
	Container string
	Lines     []string
}

// telling reports whether a container's log is one that a diagnosis reads: those that drain
// nodes, and those that attach volumes.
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
			log.Lines = append(log.Lines[max(len(log.Lines)+1-logLinesKept, 0):], redact.Log(string(line)))
		}
	}
}

// Logs gives the logs that the snapshot holds from a namespace.
func (s *Snapshot) Logs(namespace string) []Log {
	return slices.DeleteFunc(slices.Clone(s.logs), func(log Log) bool { return log.Pod.Namespace != namespace })
}

package snapshot

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/e2e/internal/layout"
	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// Each gives a namespace, a pod, a container, and a word that is "previous" for the run before.
	inspectLog  = layout.NewPattern(`namespaces/([^/]+)/pods/([^/]+)/([^/]+)/[^/]+/logs/(current|previous)\.log$`)
	insightsLog = layout.NewPattern(`config/pod/([^/]+)/logs/([^/]+)/([^/]+)_(current|previous)\.log$`)
	bundleLog   = layout.NewPattern(`cluster-resources/pods/logs/([^/]+)/([^/]+)/([^/]+?)(?:-(previous))?\.log$`)
	prowLog     = layout.NewPattern(`pods/([^/_]+)_([^/_]+)_([^/_]+)(?:_(previous))?\.log$`)

	serviceLog    = layout.NewPattern(`host_service_logs/[^/]+/([^/]+)_service\.log$`)
	nodeJournal   = layout.NewPattern(`nodes/[^/]+/(?:[^/]+_logs_(kubelet)|(journal))$`)
	configMapFile = layout.NewPattern(`(?:namespaces/([^/]+)/core/configmaps(?:/[^/]+)?\.yaml|cluster-resources/configmaps/([^/]+)\.json)$`)
)

// detailAt gives whose details a file holds. The Node of a journal has no name, since its lines tell that.
func detailAt(name string) (of Log, holdsDetails bool) {
	// This spares most files the patterns.
	if strings.HasSuffix(name, ".yaml") && !strings.Contains(name, "/configmaps") {
		return Log{}, false
	}
	if strings.HasSuffix(name, ".log") {
		for _, pattern := range []layout.Pattern{inspectLog, insightsLog, bundleLog, prowLog} {
			if match := pattern.Groups(name); match != nil {
				pod := Ref{Kind: "Pod", Namespace: match[1], Name: match[2]}
				return Log{Pod: pod, Container: match[3], Previous: match[4] == "previous"}, true
			}
		}
	}
	for _, pattern := range []layout.Pattern{serviceLog, nodeJournal} {
		if match := pattern.Groups(name); match != nil {
			return Log{Pod: Ref{Kind: "Node"}, Container: strings.Join(match[1:], "")}, true
		}
	}
	if match := configMapFile.Groups(name); match != nil {
		return Log{Pod: Ref{Kind: "ConfigMap", Namespace: match[1] + match[2]}}, true
	}
	return Log{}, false
}

// alwaysRead reports the logs of the containers that drain nodes and attach volumes. They name pods that a capture may lack.
func alwaysRead(of Log) bool {
	name := of.Container
	telling := name == platform.MachineConfigControllerApp || name == platform.MachineConfigDaemonName || strings.Contains(name, "attacher")
	return telling && of.Pod.Kind == "Pod" && !of.Previous
}

func (c *capture) readDetail(file *captureFile, of Log, content io.Reader) (err error) {
	if of.Pod.Kind == "Node" {
		file.details.Logs, err = readJournal(of.Container, c.wantsHost, c.patterns, content)
		return err
	}
	of, err = readLog(of, c.patterns, content)
	file.details.Logs = []Log{of}
	return err
}

// withCapturedDetails goes through the files again. Most of a must-gather is logs, and a chain needs few of them.
func (s *Snapshot) withCapturedDetails(ctx context.Context, wanted []Ref) (*Snapshot, error) {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(ref Ref) bool { return slices.Contains(s.detailed, ref) })
	owners := map[Ref]bool{}
	for _, ref := range wanted {
		if ref.Kind == "Node" {
			ref.Name = "" // one file can hold the journals of several
		}
		owners[ref] = true
	}
	remaining := 0
	for owner := range owners {
		remaining += s.unread[owner]
	}
	if remaining == 0 {
		return s, nil
	}
	c := newCapture(s.rules)
	c.wantsHost = func(host string) bool {
		return slices.ContainsFunc(wanted, func(ref Ref) bool { return ref.Kind == "Node" && logline.SameHost(host, ref.Name) })
	}
	c.visitor.Skips = inBundledInsights
	c.visitor.Wants = func(name string) bool {
		of, holdsDetails := detailAt(name)
		if !holdsDetails || !owners[of.Pod] || alwaysRead(of) || isTestObject(name) {
			return false
		}
		remaining--
		return true
	}
	// An archive must be unpacked up to the last of them, and no further.
	c.visitor.Done = func() bool { return remaining == 0 || ctx.Err() != nil }
	c.visitor.File = func(name string, given bool, content io.Reader) error {
		if _, holdsDetails := detailAt(archive.Uncompressed(name)); !holdsDetails {
			return nil
		}
		return c.read(name, given, content)
	}
	if err := c.visitAll(ctx, nil, s.paths); err != nil {
		return nil, err
	}
	extended := *s
	extended.detailed = slices.Concat(s.detailed, wanted)
	extended.details = details{}
	extended.details.add(s.details)
	for _, file := range c.files {
		extended.details.add(file.details)
	}
	return &extended, nil
}

package snapshot

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// longGather is how long a gather may take before its end says little about when objects were read.
const longGather = 5 * time.Minute

// readTimestamps reads the lines that oc writes as it begins and ends a gather.
func readTimestamps(content io.Reader) []time.Time {
	var times []time.Time
	for lines := bufio.NewScanner(content); lines.Scan(); {
		if fields := strings.Fields(strings.TrimPrefix(lines.Text(), "\uFEFF")); len(fields) >= 3 {
			if at, err := time.Parse("2006-01-02 15:04:05.999999999 -0700", strings.Join(fields[:3], " ")); err == nil {
				times = append(times, at)
			}
		}
	}
	return times
}

// newestTime gives the newest time at which an object, in JSON or YAML, says that something happened. Certificate
// expiry and deletionTimestamp lie in the future, so only the fields that record the past count.
func newestTime(document []byte) (newest time.Time) {
	recordsPast := []string{
		"creationTimestamp", "lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime", "lastUpdated", "lastTimestamp",
		"startedTime", "completionTime", "startedAt", "finishedAt",
	}
	// Searching the text is far quicker than decoding it again.
	for before, rest, found := bytes.Cut(document, []byte(`"20`)); found; before, rest, found = bytes.Cut(rest, []byte(`"20`)) {
		key := bytes.TrimRight(before, `": `)
		key = key[bytes.LastIndexAny(key, `" `)+1:]
		if !slices.Contains(recordsPast, string(key)) {
			continue
		}
		value, _, _ := bytes.Cut(rest, []byte(`"`))
		if at, err := time.Parse(time.RFC3339, "20"+string(value)); err == nil && at.After(newest) {
			newest = at
		}
	}
	return newest
}

// dateCapture gives a capture's own time, and a note on how it was found where that is a guess.
func dateCapture(s *Snapshot, objects map[Ref]captured, stamps []time.Time) (time.Time, string) {
	var newest, newestOfVersion time.Time
	for ref, item := range objects {
		if item.fromTheFuture() {
			continue
		}
		if item.newest.After(newest) {
			newest = item.newest
		}
		if (ref.Kind == "ClusterVersion" || ref.Kind == "ClusterOperator") && item.newest.After(newestOfVersion) {
			newestOfVersion = item.newest
		}
	}
	if len(stamps) > 0 {
		first := slices.MinFunc(stamps, time.Time.Compare)
		last := slices.MaxFunc(stamps, time.Time.Compare)
		if last.Sub(first) > longGather && newest.After(first) && newest.Before(last) {
			return newest, ""
		}
		return last, ""
	}
	// The master pool is made at install, so on one cluster it is older than what the version last recorded.
	if master := Get[*mcfgv1.MachineConfigPool](s, "", platform.Master); master != nil && !newestOfVersion.IsZero() && master.CreationTimestamp.After(newestOfVersion) {
		return newestOfVersion,
			"the files were captured at different times: the pools are newer than the ClusterVersion and the operators, whose time is used"
	}
	if newest.IsZero() {
		return newest, "the capture records no time, so hopcheck cannot tell whether anything has taken too long; give a time with --at"
	}
	return newest, "the capture has no timestamp file, so it is judged at the newest time found in it; use --at to choose another time"
}

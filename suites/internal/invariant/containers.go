package invariant

import "github.com/hopcheck/hopcheck/suites/internal/timeline"

const (
	// maxExits is how often origin lets one container of one pod exit with an error.
	maxExits = 4
	// maxRepeats is how often it lets one event repeat.
	maxRepeats = 20
)

func tallies(intervals []timeline.Interval) (measures []measure[int]) {
	for _, interval := range intervals {
		measures = append(measures, measure[int]{object: interval.Object, value: interval.Count, message: interval.Message})
	}
	return measures
}

func (h Hop) crashes() Verdict {
	fail := maxExits
	if timeline.OneMaster(h.Cluster) {
		fail = never // controllers exit whenever the only API server costs them their lease
	}
	return judge(h.Limits.ContainerCrashes, 1, fail, "crashed %v times", tallies(h.Begun(timeline.Crashes)))
}

func (h Hop) warnings() Verdict {
	return judge(h.Limits.RepeatedEvents, maxRepeats, never, "got one warning %v times", tallies(h.Begun(timeline.Warnings)))
}

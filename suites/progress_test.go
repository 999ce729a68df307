package suites

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// progressOf runs a scenario to a verdict, and gives the lines of its progress.
func (f *fixture) progressOf(verdict report.Verdict, text string) []string {
	f.t.Helper()
	progress := gbytes.NewBuffer()
	f.options.Progress = progress
	result := f.runOnly(text).Result
	f.Expect(result.Verdict).To(Equal(verdict), "%s\n%s", result.Reason, progress.Contents())
	return strings.Split(strings.TrimSpace(string(progress.Contents())), "\n")
}

func (f *fixture) expectNoLongSilence(lines []string) {
	f.t.Helper()
	last := 0
	for _, line := range lines {
		var minutes, seconds int
		f.Expect(fmt.Sscanf(line, "%d:%d", &minutes, &seconds)).To(Equal(2), line)
		f.Expect(60*minutes+seconds-last).To(BeNumerically("<=", 61), "before %q", line)
		last = 60*minutes + seconds
	}
}

func TestAWaitForABlockerToClearSaysSo(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) {
			state.SetVersionCondition("Upgradeable=False", "UpdateInProgress", "An update is already in progress", scripted.JustNow())
		})
		go func() {
			f.cluster.Sleep(3*time.Minute + 9*time.Second)
			f.cluster.Edit(func(state sample.Cluster) { state.SetVersionCondition("Upgradeable=True", "", "", scripted.JustNow()) })
			f.cluster.Upgrade()
		}()

		lines := f.progressOf(report.Passed, oneHop)

		f.Expect(lines).
			To(ContainElement(MatchRegexp(`^02:0\d still busy after 2m0s: preflight: waiting up to 10m0s for .*ClusterVersion/version`)))
		f.Expect(lines).To(ContainElement(HaveSuffix("awaiting the settle period (1m0s with every goal met)")))
		f.expectNoLongSilence(lines)
	})
}

func TestAStalledHopSaysWhatItWaitsForAndHowLong(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.cluster.Accept()

		lines := f.progressOf(report.Failed, oneHop)

		const reminder = `still waiting \(up to 30m0s without progress; 1\dm\d+s so far\) for version: ClusterVersion/version`
		f.Expect(lines).To(ContainElement(MatchRegexp(reminder)))
		f.expectNoLongSilence(lines)
	})
}

func TestARefusalShowsItsOwnLimit(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.cluster.Refuse("RetrievePayload", "the download has timed out")

		f.Expect(f.progressOf(report.Failed, oneHop)).To(ContainElement(HaveSuffix("(up to 10m0s while the release is refused)")))
	})
}

func TestTheNodeCountOnlyRises(t *testing.T) {
	for hop, want := range map[string][]string{
		"4.17.6":                               {"0/3", "1/3", "2/3", "3/3"},
		"4.18.3":                               {"0/3", "1/3", "2/3", "3/3"},
		"{to: 4.17.6, controlPlaneOnly: true}": {"0/1", "1/1"},
	} {
		t.Run(hop, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Edit(func(state sample.Cluster) {
					status := &state.ClusterVersion().Status
					status.AvailableUpdates = append(status.AvailableUpdates, scripted.ReleaseOf("4.17.6"))
				})
				go f.cluster.Upgrade()

				var counts []string
				for _, line := range f.progressOf(report.Passed, "path: ["+hop+"]") {
					if match := regexp.MustCompile(`hop 1/1 .* nodes (\d/\d)`).FindStringSubmatch(line); match != nil {
						counts = append(counts, match[1])
					}
				}

				f.Expect(slices.Compact(counts)).To(Equal(want))
			})
		})
	}
}

package knownissue

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func load(t *testing.T, issue string) ([]Issue, error) {
	path := filepath.Join(t.TempDir(), "known.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte("apiVersion: hopcheck/v1\nissues:\n- "+issue), 0o600)).To(Succeed())
	return Load(path)
}

func TestWhatAnIssueExcuses(t *testing.T) {
	g := NewWithT(t)
	issues, err := load(t,
		`{match: {check: duration, object: Pod/a/*, message: took \d+}, versions: {min: 4.9, max: 4.10.3}, link: "https://b.test", reason: r, expires: 2027-01-31}`)
	g.Expect(issues, err).To(HaveLen(1))
	last, excuses := time.Date(2027, 1, 31, 23, 59, 0, 0, time.UTC), issues[0].Excuses
	g.Expect([]bool{
		excuses("duration", "Pod/a/b", "it took 5", "4.9.0-rc.1", last), excuses("duration", "Pod/a/b", "took 5", "4.10.3", last),
	}).To(HaveEach(true))
	g.Expect([]bool{
		excuses("duration", "Pod/a/b", "took 5", "4.10.3", last.Add(time.Minute)), excuses("duration", "Pod/a/b", "took 5", "4.10.4", last),
		excuses("duration", "Pod/a/b", "took 5", "4.8.9", last), excuses("duration", "Pod/a/b", "took 5", "", last),
		excuses("duration", "Pod/ab/b", "took 5", "4.9.1", last),
		excuses("duration", "Pod/a/b", "took long", "4.9.1", last), excuses("other", "Pod/a/b", "took 5", "4.9.1", last),
	}).To(HaveEach(false))
}

func TestABadIssueNamesItsPlace(t *testing.T) {
	_, err := load(t,
		`{match: {check: duratoin, message: "("}, versions: {min: 4.10, max: 4.9}, link: "javascript://a/", expires: 31.1.2027}`)
	for _, part := range []string{
		"known.yaml:3", `did you mean "duration"`, "match.message", "min is above max", ".link", ".reason", "write it like 2027-03-31",
	} {
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(part)))
	}
}

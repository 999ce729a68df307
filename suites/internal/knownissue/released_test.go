package knownissue

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAnIssueMatchesTheReleasedWordingToo(t *testing.T) {
	const (
		outage    = "was out for 9s on new connections (limit 1s; it counts as a flake above 1s, the scenario's limit): EOF"
		assertion = "after 2m0s, self.spec.replicas == 3 does not hold: self.spec.replicas is 2\n(step after[0])"
	)
	for _, c := range []struct {
		check, message, pattern string
		want                    bool
	}{
		{DisruptionCheck, outage, `^was out for \S+ on new connections \(limit 1s\): EOF$`, true},
		{DisruptionCheck, outage, `the scenario's limit`, true},
		{DisruptionCheck, outage, `\(limit 1s\): refused`, false},
		{AssertionCheck, assertion, `^this does not hold: self.spec.replicas == 3$`, true},
		{AssertionCheck, assertion, `replicas is 2`, true},
		{AssertionCheck, assertion, `this does not hold: self.status`, false},
		{AssertionCheck, "after 2m0s, does not exist\n(step after[0])", `^does not exist$`, true},
	} {
		issue := Issue{Expires: "2999-01-01"}
		issue.Match.Check, issue.Match.Message = c.check, c.pattern

		NewWithT(t).Expect(issue.Excuses(c.check, "Pod/a", c.message, "4.17.5", time.Now())).To(Equal(c.want), c.pattern)
	}
}

package results

import (
	"regexp"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Cause is why a run failed, without what differs from one cluster or build to the next. Two that are equal are the same cause.
type Cause struct {
	Rule   string `json:"rule"`
	Object string `json:"object"`
	// Test is the test that found the object wrong, since all tests share one rule.
	Test string `json:"test,omitempty"`
}

// unexplained is the rule of a failure that has no cause.
const unexplained = "unexplained"

var (
	// generated matches a pod's or a plan's suffixes, an ordinal, a scheduled job's time, a hash, our own namespace, a node on AWS,
	// and a ClusterServiceVersion's version.
	generated = regexp.MustCompile(
		`(-[bcdfghjklmnpqrstvwxz2456789]{8,10}|-\d{8,})?-[bcdfghjklmnpqrstvwxz2456789]{5}$|-\d+$|-[0-9a-f]{32}\b|` +
			`(hopcheck|run|hc)-[a-z2-7]{8}\b|\bip-\d+-\d+-\d+-\d+[\w.-]*|\.v?\d+\.\d+\.\d+[\w.+-]*$`)
	// staticPod matches the control plane's pods, whose names end in a node's. The group is the rest.
	staticPod = regexp.MustCompile(`^(Pod/(?:kube-system|openshift-(?:etcd|kube-apiserver|kube-controller-manager|kube-scheduler))/` +
		`(?:installer|revision-pruner|(?:etcd|kube-apiserver|kube-controller-manager|(?:openshift-)?kube-scheduler)(?:-guard)?))-.+`)
)

func identify(cause diagnose.Cause) Cause {
	object := cause.Object
	if object.Kind == "Node" || object.Kind == "Machine" {
		object.Name = "*"
	}
	identity := Cause{Rule: cause.Rule}
	for _, link := range cause.Chain {
		switch {
		case link.Object.Kind == "Test" && link.Object != cause.Object:
			identity.Test = link.Object.Name
		case link.Object.Kind == "Node" && strings.HasSuffix(object.Name, "-"+link.Object.Name):
			object.Name = strings.TrimSuffix(object.Name, "-"+link.Object.Name) + "*"
		}
	}
	identity.Object = object.String()
	// A test's name is its author's, and may well end in a bug's number.
	if object.Kind != "Test" {
		identity.Object = generated.ReplaceAllString(staticPod.ReplaceAllString(identity.Object, "${1}*"), "*")
	}
	return identity
}

// Cause gives the first cause of a run that failed.
func (r Run) Cause() Cause {
	if len(r.Causes) == 0 {
		return Cause{Rule: unexplained}
	}
	return identify(r.Causes[0])
}

// FailingCauses gives the first cause, which ended the run however unsure it is, and the others that surely blocked it.
func (r Run) FailingCauses() (causes []diagnose.Cause) {
	for i, cause := range r.Causes {
		if i == 0 || (cause.Blocking && cause.Certainty != diagnose.Suspect) {
			causes = append(causes, cause)
		}
	}
	return causes
}

// FailsFor reports whether a run failed, and a cause is among its FailingCauses.
// So a.FailsFor(b.Cause()) says whether a has b's failure, though it may have a second one too.
func (r Run) FailsFor(wanted Cause) bool {
	if r.Verdict != report.Failed {
		return false
	}
	for _, cause := range r.FailingCauses() {
		if cause.Rule == wanted.Rule && identify(cause) == wanted {
			return true
		}
	}
	return len(r.Causes) == 0 && wanted.Rule == unexplained
}

// Headline says in one line why a run did not pass.
func (r Run) Headline() string {
	if len(r.Causes) == 0 {
		return r.Reason
	}
	return r.Causes[0].Headline()
}

// CauseSummary is Headline without the object.
func (r Run) CauseSummary() string {
	if len(r.Causes) == 0 {
		return r.Reason
	}
	return r.Causes[0].Summary
}

// Subject names the object, and the test that found it wrong.
func (c Cause) Subject() string {
	switch {
	case c.Test != "":
		return c.Object + ` in the test "` + c.Test + `"`
	case c.Object == "":
		return "no object"
	}
	return c.Object
}

package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/internal/kindname"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// quotedObject is how the API server and most controllers name an object: its kind or resource, perhaps its group, and its name.
const quotedObject = `\b([A-Za-z][A-Za-z0-9]+)(\.[a-z0-9.-]+)? \\?"([^"\\ ]+)\\?"`

var (
	anyReference     = regexp.MustCompile(quotedObject)
	invalidReference = regexp.MustCompile(quotedObject + `(?: \(\d+ of \d+\): the object)? is invalid`)
	absentReference  = regexp.MustCompile(quotedObject + ` not found`)
	// A conflict is an ordinary retry, and says nothing against the object.
	transientFailure = regexp.MustCompile(
		`the object has been modified|the server (is down|is currently unable|does not recognize)|etcdserver`)
	anyFailure = regexp.MustCompile(`(?i)could not|couldn't|cannot|failed|unable|error|forbidden|already exists`)
)

// referenced gives the object that a match of quotedObject names. The word before a quoted name is often no kind at all.
func (w *walk) referenced(match []string, c complaint) (ref snapshot.Ref, known bool) {
	word, group, name := match[1], match[2], match[3]
	ref.Kind, known = w.kindFor(word, group)
	namespace, name, qualified := cutLast(name, "/")
	ref.Name = name
	if qualified {
		ref.Namespace = strings.TrimPrefix(namespace, "/")
		return ref, known
	}
	ref.Namespace = w.namespaceOf(ref, c)
	return ref, known
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return "", text, false
	}
	return text[:i], text[i+len(separator):], true
}

func (w *walk) kindFor(word, group string) (kind string, known bool) {
	if builtIn, known := kindname.Of(word); known && (group == "" || group == "."+builtIn.Group) {
		return builtIn.Kind, true
	}
	for _, object := range w.customObjects() {
		if kindname.Names(word, object.GetKind()) {
			return object.GetKind(), true
		}
	}
	// With its group, any word is a kind or a resource, and oc takes either.
	return word, group != ""
}

// namespaceOf finds the namespace of an object that an error names without one. It is "" where that cannot be told.
func (w *walk) namespaceOf(ref snapshot.Ref, c complaint) string {
	if w.cluster.Find(ref) != nil {
		return ""
	}
	name := regexp.QuoteMeta(ref.Name)
	stated := regexp.MustCompile(`(?:^|[ "(/])([a-z0-9-]+)/` + name + `\b|"` + name + `\\?" (?:-n|in (?:the )?namespace) \\?"?([a-z0-9-]+)`)
	if match := stated.FindStringSubmatch(c.text); match != nil && !kindname.Names(match[1], ref.Kind) {
		return match[1] + match[2]
	}
	for _, namespace := range c.namespaces {
		if w.cluster.Find(snapshot.Ref{Kind: ref.Kind, Namespace: namespace, Name: ref.Name}) != nil {
			return namespace
		}
	}
	namesakes := slices.DeleteFunc(w.cluster.OfKind(ref.Kind), func(object snapshot.Object) bool { return object.GetName() != ref.Name })
	if len(namesakes) == 1 {
		return namesakes[0].GetNamespace()
	}
	if len(c.namespaces) == 1 && kindname.Namespaced(ref.Kind) {
		return c.namespaces[0]
	}
	return ""
}

// invalidObject explains a write that the API server's validation refuses.
func (w *walk) invalidObject(c complaint) []Cause {
	matches := invalidReference.FindAllStringSubmatch(c.text, -1)
	if matches == nil {
		return nil
	}
	// An error ends in the one that it wraps, which is the API server's own. That always begins with a kind.
	ref, _ := w.referenced(matches[len(matches)-1], c)
	rule := ruleRejectedConfig
	if ref.Kind == crdKind {
		rule = ruleCRD
	}
	return found(rule, w.gradeRefusal(c), ref, "%s", c.text).fix("%s", invalidRemedy(ref, c.text)).repeating(c.text).list()
}

const (
	crdKind             = "CustomResourceDefinition"
	storedVersionRemedy = "rewrite each of the CRD's objects, so that it is stored in the new version, and then take the old version " +
		"out of status.storedVersions; keep the CRD, since its objects would go with it"
)

func invalidRemedy(ref snapshot.Ref, message string) string {
	const correct = "correct the field that the message names"
	switch {
	case ref.Kind == crdKind && strings.Contains(message, "storedVersions"):
		return storedVersionRemedy
	case ref.Kind == crdKind:
		return correct + "; keep the CRD, since its objects would go with it"
	case strings.Contains(message, "is invalid: status.") || strings.Contains(message, "is invalid: [status."):
		return correct + ", on the status subresource, or restore the version of the CRD that allowed its value"
	case ref.Kind == "Deployment" || ref.Kind == "DaemonSet":
		return correct + "; if that cannot be changed, have its operator recreate the " + ref.Kind + ", which takes its pods down meanwhile"
	}
	return correct
}

// followNamedObject moves a general cause to an object that its complaint names. The cause keeps its certainty,
// since a name in a message proves nothing.
func (w *walk) followNamedObject(general Cause, c complaint) []Cause {
	if !anyFailure.MatchString(c.text) && !absentReference.MatchString(c.text) {
		return general.list()
	}
	matches := anyReference.FindAllStringSubmatch(c.text, -1)
	for _, match := range slices.Backward(matches) {
		ref, known := w.referenced(match, c)
		if !known || ref == general.Object {
			continue
		}
		if causes := withoutSuspects(w.explain(ref)); len(causes) > 0 {
			return causes
		}
		cause := general
		cause.Object = safeRef(ref)
		switch absent := strings.Contains(c.text, match[0]+" not found"); {
		case absent && w.cluster.Find(ref) == nil:
			cause.Rule = ruleMissingObject
			return cause.fix("create it, or fix the operator that should").list()
		case !absent && !networkFailure.MatchString(c.text) && !transientFailure.MatchString(c.text) && !hasOwnRules(ref):
			cause.Rule = ruleNamedObject
			return cause.fix("correct what the message says of this object").list()
		}
	}
	return general.list()
}

// hasOwnRules reports a kind whose own rules would have found a cause, had the object been at fault.
func hasOwnRules(ref snapshot.Ref) bool {
	return slices.Contains([]string{"Node", "Pod", "Namespace", "ClusterOperator", "MachineConfigPool"}, ref.Kind)
}

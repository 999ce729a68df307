package diagnose

import (
	"regexp"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var unreadCatalog = regexp.MustCompile(`error getting package "[^"]+" from catalog "([^"]+)"`)

func (w *walk) extension(extension *platform.ClusterExtension) []Cause {
	ref, progressing := snapshot.RefTo(extension), extension.Progressing()
	switch {
	case w.unconverged[ref] == "":
		return nil
	case extension.Outdated():
		return found(ruleExtension, Suspect, ref, "%s", w.unconverged[ref]).fix("read the log of OLM's operator-controller").list()
	case progressing.False():
		// OLM sets this only for an error that it does not retry, and gives those many reasons.
		return found(ruleExtension, Proven, ref, "%s", progressing).fix("%s", finalExtensionRemedy(progressing)).list()
	}
	// The condition stays True from Succeeded to Retrying, so its time is that of the last success.
	return firstOf(
		func() []Cause { return w.denied(progressing.Message, time.Time{}) },
		func() []Cause { return w.clusterCatalog(progressing) },
		func() []Cause { return w.strandedExtension(extension) },
		func() []Cause { return w.namespace(extension.Spec.Namespace) },
		func() []Cause { return w.unfinishedExtension(extension).list() },
	)
}

func finalExtensionRemedy(progressing platform.Condition) string {
	const final = "; OLM does not try again by itself"
	if progressing.Reason == "InvalidConfiguration" {
		return "correct spec.config, which a scenario sets with the operator's config" + final
	}
	return "fix what the message names" + final
}

// clusterCatalog is never more than a suspect: catalogd unpacks every catalog again whenever its pod has moved.
func (w *walk) clusterCatalog(progressing platform.Condition) []Cause {
	match := unreadCatalog.FindStringSubmatch(progressing.Message)
	if match == nil {
		return nil
	}
	catalog := snapshot.Ref{Kind: "ClusterCatalog", Name: match[1]}
	return w.through(catalog, "cannot be read", firstOf(
		func() []Cause { return w.namespace(platform.CatalogdNamespace) },
		func() []Cause {
			return found(ruleCatalog, Suspect, catalog, "%s", progressing.Message).
				fix("read the catalog's Serving and Progressing conditions, and check that catalogd can pull its image").list()
		},
	))
}

// strandedExtension explains an extension for which OLM finds no bundle, neither at the target nor on the way to it.
func (w *walk) strandedExtension(extension *platform.ClusterExtension) []Cause {
	ref, installed := snapshot.RefTo(extension), extension.Status.Install.Bundle.Version
	for _, operator := range w.asked.Operators {
		triedBetween := extension.Spec.Source.Catalog.Version == platform.VersionsBetween(installed, operator.Version)
		if operator.Installation(w.cluster).Object == ref && triedBetween && extension.Unresolved() {
			return found(ruleNoEdge, Proven, ref, "no bundle that succeeds %s is %s or lies on the way to it", installed, operator.Version).
				fix("ask for a version that the catalog holds, in a channel with an entry that replaces or skips the installed one").list()
		}
	}
	return nil
}

func (w *walk) unfinishedExtension(extension *platform.ClusterExtension) Cause {
	ref, progressing := snapshot.RefTo(extension), extension.Progressing()
	if strings.Contains(progressing.Message, "bundles") {
		return found(ruleExtension, Suspect, ref, "%s", progressing).
			fix("ask for a version that one catalog holds and that succeeds the installed one")
	}
	return found(ruleExtension, Suspect, ref, "%s", w.unconverged[ref]).
		fix("fix what the message names, or read the log of OLM's operator-controller")
}

package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// extension plays OLM v1. Like its later releases, it ignores spec.serviceAccount.
func (o *OLM) extension(ctx context.Context, extension *platform.ClusterExtension) error {
	status := extension.Status
	status.Conditions = slices.Clone(status.Conditions)
	set := func(name, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: name, Status: metav1.ConditionTrue, Reason: reason, Message: message, ObservedGeneration: extension.Generation,
		})
	}
	entry, err := o.resolveExtension(extension)
	if err != nil {
		set("Progressing", "Retrying", err.Error())
		return o.setStatus(ctx, extension, status)
	}
	err = o.serve(ctx, extension.Spec.Namespace, entry.pkg)
	if err == nil {
		_, err = o.Deploy(ctx, entry.operand(extension.Spec.Namespace), entry.version)
	}
	// The real one calls a bundle installed once it is applied, before its pods run.
	status.Install.Bundle.Name = entry.csvName()
	status.Install.Bundle.Version = entry.version
	set("Progressing", "Succeeded", "Desired state reached")
	set("Installed", "Succeeded", "Installed bundle "+entry.csvName()+" successfully")
	return errors.Join(err, o.setStatus(ctx, extension, status))
}

// resolveExtension gives the newest bundle in the version range that is the installed one, or one edge from it.
func (o *OLM) resolveExtension(extension *platform.ClusterExtension) (bundle, error) {
	catalog, installed := extension.Spec.Source.Catalog, extension.Status.Install.Bundle.Name
	inRange, err := semver.ParseRange(cmp.Or(catalog.Version, ">=0.0.0"))
	if err != nil {
		return bundle{}, fmt.Errorf("desired version range %q is invalid: %w", catalog.Version, err)
	}
	var candidates []bundle
	for name, entries := range channels(catalog.PackageName, o.minor) {
		for i, entry := range entries {
			inChannel := len(catalog.Channels) == 0 || slices.Contains(catalog.Channels, name)
			reachable := installed == "" || entry.csvName() == installed || (i > 0 && entries[i-1].csvName() == installed)
			if inChannel && reachable && inRange(semver.MustParse(entry.version)) {
				candidates = append(candidates, entry)
			}
		}
	}
	if len(candidates) == 0 {
		return bundle{}, fmt.Errorf("no bundles found for package %q matching version %q", catalog.PackageName, catalog.Version)
	}
	return slices.MaxFunc(candidates, func(a, b bundle) int {
		return semver.MustParse(a.version).Compare(semver.MustParse(b.version))
	}), nil
}

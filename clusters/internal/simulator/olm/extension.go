package olm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// extension plays OLM v1: it installs the newest bundle that matches and that succeeds the installed one.
func (o *OLM) extension(ctx context.Context, extension *platform.ClusterExtension) error {
	catalog, status := extension.Spec.Source.Catalog, extension.Status
	status.Conditions = slices.Clone(status.Conditions)
	set := func(name string, holds bool, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: name, Status: manager.Status[metav1.ConditionStatus](holds), Reason: reason, Message: message, ObservedGeneration: extension.Generation,
		})
	}
	entries := channel(catalog.PackageName, append(slices.Clone(catalog.Channels), defaultChannel)[0], o.minor)
	if installed := indexOf(entries, status.Install.Bundle.Name); installed >= 0 {
		entries = entries[installed:min(installed+2, len(entries))]
	}
	entries = slices.DeleteFunc(entries, func(b bundle) bool {
		prefix, ranged := strings.CutSuffix(catalog.Version, "x")
		return catalog.Version != "" && b.version != catalog.Version && (!ranged || !strings.HasPrefix(b.version, prefix))
	})
	var err error
	if len(entries) == 0 {
		set("Progressing", true, "Retrying", fmt.Sprintf("no bundles found for package %q matching version %q", catalog.PackageName, catalog.Version))
	} else {
		// The real one calls a bundle installed once it is applied, before its pods run.
		entry := entries[len(entries)-1]
		if err = o.serve(ctx, extension.Spec.Namespace, entry.pkg); err == nil {
			_, err = o.Deploy(ctx, entry.operand(extension.Spec.Namespace), entry.version)
		}
		status.Install.Bundle.Name, status.Install.Bundle.Version = entry.csvName(), entry.version
		set("Progressing", true, "Succeeded", "Desired state reached")
		set("Installed", true, "Succeeded", "Installed bundle "+entry.csvName()+" successfully")
	}
	return errors.Join(err, o.setStatus(ctx, extension, status))
}

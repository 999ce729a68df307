package olm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const extensionKind = "ClusterExtension"

func installerAccount(operator scenario.Operator) string { return operator.Package + "-installer" }

func installerBinding(operator scenario.Operator) string {
	return "hopcheck-" + installerAccount(operator)
}

// extensionObjects gives a ClusterExtension, and an account for it only on an OLM that installs with one.
func (d *Driver) extensionObjects(ctx context.Context, operator scenario.Operator) ([]client.Object, error) {
	// The field became optional when OLM began to ignore it.
	_, err := d.tryExtension(ctx, operator, "")
	usesAccount := apierrors.IsInvalid(err) && strings.Contains(err.Error(), "spec.serviceAccount")
	var objects []client.Object
	account := ""
	switch {
	case usesAccount && operator.ServiceAccount == "":
		account, objects = installerAccount(operator), installerObjects(operator)
	case usesAccount:
		account = operator.ServiceAccount
	case err != nil:
		return nil, err
	case operator.ServiceAccount != "":
		d.sayOnce("this OLM ignores serviceAccount %s, and installs %s with its own rights", operator.ServiceAccount, operator.Package)
	}
	stored, err := d.tryExtension(ctx, operator, account)
	if err != nil {
		return nil, err
	}
	// An API server drops a field that it does not know, and the extension would then run unconfigured.
	_, configured, _ := unstructured.NestedFieldNoCopy(stored.Object, "spec", "config")
	if operator.Config != nil && !configured {
		return nil, usage.Errorf("this cluster's OLM has no spec.config; remove config from %s, or use a later release", operator.Package)
	}
	extension, err := newExtension(operator, account)
	return append(objects, extension), err
}

// tryExtension gives the extension as the API server would store it, and stores nothing.
func (d *Driver) tryExtension(ctx context.Context, operator scenario.Operator, account string) (*unstructured.Unstructured, error) {
	extension, err := newExtension(operator, account)
	if err != nil {
		return nil, err
	}
	return extension, apicall.Retry(ctx, func(ctx context.Context) error { return d.Client.Once.Create(ctx, extension, client.DryRunAll) })
}

func installerObjects(operator scenario.Operator) []client.Object {
	account := installerAccount(operator)
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: installerBinding(operator)},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: operator.Namespace, Name: account}},
		},
	}
}

type extensionConfig struct {
	ConfigType string          `json:"configType"`
	Inline     json.RawMessage `json:"inline"`
}

// newExtension gives an untyped object, since our small type for extensions is in no scheme.
func newExtension(operator scenario.Operator, account string) (*unstructured.Unstructured, error) {
	var extension struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			platform.ExtensionSpec
			Config *extensionConfig `json:"config,omitempty"`
		} `json:"spec"`
	}
	extension.TypeMeta = metav1.TypeMeta{APIVersion: platform.ExtensionAPIVersion, Kind: extensionKind}
	extension.Metadata = installedMeta(operator.Package)
	spec := &extension.Spec
	spec.Namespace = operator.Namespace
	spec.ServiceAccount.Name = account
	spec.Source.SourceType = "Catalog"
	spec.Source.Catalog.PackageName = operator.Package
	spec.Source.Catalog.Version = targetRange(converge.OperatorTarget{Version: operator.StartingVersion}, "")
	spec.Source.Catalog.Channels = strings.Fields(operator.Channel)
	if operator.Catalog != "" {
		spec.Source.Catalog.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{platform.CatalogNameLabel: operator.Catalog}}
	}
	if operator.Config != nil {
		spec.Config = &extensionConfig{ConfigType: "Inline", Inline: operator.Config}
	}
	data, err := json.Marshal(extension)
	if err != nil {
		return nil, err
	}
	untyped := &unstructured.Unstructured{}
	return untyped, untyped.UnmarshalJSON(data)
}

// targetRange gives the version range of a target.
func targetRange(operator converge.OperatorTarget, installed string) string {
	version, _ := release.Parse(operator.Version) // the scenario has been validated
	present, _ := release.Parse(installed)        // none is no prerelease
	switch minor := version.Minor(); {
	case version.Exact():
		return version.String()
	case present.Prerelease():
		// Many packages have a build number in every version, and a range matches those only if it has one too.
		return fmt.Sprintf(">=%s.0-0 <%d.%d.0-0", minor, minor.X, minor.Y+1)
	}
	return version.String() + ".x"
}

// aimExtension sets an extension's version range, and its channel unless that is "". It gives the generation that results.
func (d *Driver) aimExtension(ctx context.Context, extension *platform.ClusterExtension, versions, channel string) (int64, error) {
	catalog := struct {
		Version  string   `json:"version"`
		Channels []string `json:"channels,omitempty"`
	}{versions, strings.Fields(channel)}
	patched := &unstructured.Unstructured{}
	patched.SetAPIVersion(platform.ExtensionAPIVersion)
	patched.SetKind(extensionKind)
	patched.SetName(extension.Name)
	err := d.Client.Patch(ctx, patched, catalog, "spec", "source", "catalog")
	return patched.GetGeneration(), err
}

// advanceExtension finds a way to a target that does not succeed the installed version, which is all that OLM v1 considers.
// It asks for any version in between, holds the extension there until that has converged, and asks for the target again.
func (d *Driver) advanceExtension(
	ctx context.Context, cluster *snapshot.Snapshot, target converge.Target, operator converge.OperatorTarget, extension *platform.ClusterExtension,
) error {
	installed := extension.Status.Install.Bundle.Version
	asked := extension.Spec.Source.Catalog.Version
	if installed == "" || operator.Compare(installed) >= 0 || extension.Outdated() {
		return nil
	}
	wanted := targetRange(operator, installed)
	between := platform.VersionsBetween(installed, operator.Version)
	next := installed
	switch {
	case asked == wanted && extension.Unresolved():
		next = between
	case asked == wanted || asked == between:
		return nil
	case asked == installed && !convergedAsItIs(cluster, target):
		return nil
	case asked == installed:
		next = wanted
	}
	return d.takeOnce(fmt.Sprintf("ask for %s %s, from %s", operator.Package, next, installed), 0, func() error {
		_, err := d.aimExtension(ctx, extension, next, "")
		return err
	})
}

// convergedAsItIs reports a cluster that has converged with its operators at whatever versions they are.
func convergedAsItIs(cluster *snapshot.Snapshot, target converge.Target) bool {
	target.Operators = slices.Clone(target.Operators)
	for i := range target.Operators {
		target.Operators[i].Version = ""
	}
	return converge.Judge(cluster, target).Converged()
}

// withdrawExtension takes back a version that OLM has not found, and would install whenever a catalog gained it.
func (d *Driver) withdrawExtension(ctx context.Context, extension *platform.ClusterExtension) (bool, error) {
	installed := extension.Status.Install.Bundle.Version
	if !extension.Unresolved() || installed == "" {
		return false, nil
	}
	if _, err := d.aimExtension(ctx, extension, installed, ""); err != nil {
		return false, fmt.Errorf("%s still asks for %s: %w", snapshot.RefTo(extension), extension.Spec.Source.Catalog.Version, err)
	}
	return true, nil
}

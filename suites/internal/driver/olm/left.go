package olm

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Left says what hopcheck has installed for a scenario's operators that is still on the cluster, and how to remove it.
func Left(cluster *snapshot.Snapshot, s *scenario.Scenario) (notes []string) {
	for _, listed := range s.Operators {
		operator := listed.WithDefaults()
		installed := targetOf(s, operator).Installation(cluster)
		name := strings.TrimSpace(operator.Package + " " + installed.Version)
		switch object := cluster.Find(installed.Object).(type) {
		case *olmv1alpha1.Subscription:
			notes = append(notes, leftBySubscription(cluster, object, name)...)
		case *platform.ClusterExtension:
			notes = append(notes, leftByExtension(object, operator, name)...)
		}
	}
	return notes
}

func leftBySubscription(cluster *snapshot.Snapshot, subscription *olmv1alpha1.Subscription, name string) (notes []string) {
	if installedByUs(subscription) {
		notes = append(notes, fmt.Sprintf("operator %s is installed in namespace %s; "+
			"delete its custom resources, and then remove it with: %s",
			name, subscription.Namespace, unsubscribe(subscription)))
	}
	var waiting []string
	for _, other := range neighbours(cluster, subscription.Namespace, subscription.Spec.Package) {
		switch {
		case slices.Contains(platform.Dependencies(subscription), other.Spec.Package):
			notes = append(notes, fmt.Sprintf("operator %s is installed as a dependency of %s; remove it after that with: %s",
				other.Spec.Package, subscription.Spec.Package, unsubscribe(other)))
		case !platform.ManualApproval(other):
			waiting = append(waiting, other.Spec.Package)
		}
	}
	if installedByUs(subscription) && platform.ManualApproval(subscription) && len(waiting) > 0 {
		notes = append(notes, fmt.Sprintf("while %s is under manual approval, OLM holds back the automatic updates of %s",
			snapshot.RefTo(subscription), strings.Join(waiting, ", ")))
	}
	return notes
}

func unsubscribe(subscription *olmv1alpha1.Subscription) string {
	words := []string{"oc", "delete", "-n", subscription.Namespace, snapshot.Resource("Subscription") + "/" + subscription.Name}
	if csv := subscription.Status.InstalledCSV; csv != "" {
		words = append(words, "csv/"+csv)
	}
	return shellescape.QuoteCommand(words)
}

func leftByExtension(extension *platform.ClusterExtension, operator scenario.Operator, name string) []string {
	if !installedByUs(extension) {
		return nil
	}
	namespace := extension.Spec.Namespace
	notes := []string{fmt.Sprintf("extension %s is installed in namespace %s; remove it, and its custom resources with it, with: %s",
		name, namespace, shellescape.QuoteCommand([]string{"oc", "delete", "clusterextension/" + extension.Name}))}
	if operator.ServiceAccount == "" && extension.Spec.ServiceAccount.Name == installerAccount(operator) {
		notes = append(notes, fmt.Sprintf("ServiceAccount %s/%s is cluster-admin; "+
			"after the extension, undo that with: oc delete clusterrolebinding/%s",
			namespace, installerAccount(operator), installerBinding(operator)))
	}
	return notes
}

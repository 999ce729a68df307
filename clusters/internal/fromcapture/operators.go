package fromcapture

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/flowyaml"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// subscriptions gives one for each package: those from the catalogs that every cluster has, and the others.
func (w *writer) subscriptions() (usual, private []*olmv1alpha1.Subscription) {
	listed := map[string]bool{}
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](w.capture) {
		spec := subscription.Spec
		if spec == nil || spec.Package == "" || listed[spec.Package] {
			continue
		}
		listed[spec.Package] = true
		if platform.IsDefaultCatalog(spec.CatalogSourceNamespace, spec.CatalogSource) {
			usual = append(usual, subscription)
		} else {
			private = append(private, subscription)
		}
	}
	return usual, private
}

func (w *writer) operators(subscriptions []*olmv1alpha1.Subscription) {
	if len(subscriptions) > 0 {
		w.line("# These are today's channels. A catalog as old as the starting version may need an older one.\noperators:")
	}
	for _, subscription := range subscriptions {
		spec := subscription.Spec
		w.line("- package: %s\n  namespace: %s", word(spec.Package), word(w.private("namespace", subscription.Namespace)))
		if spec.Channel != "" {
			w.line("  channel: %s", word(spec.Channel))
		}
		w.line("  catalog: %s", word(spec.CatalogSource))
		if subscription.Namespace == platform.GlobalOperatorsNamespace {
			w.line("  allNamespaces: true")
		}
	}
}

// privateOperators installs them in a test's setup, since those under "operators" are installed before any catalog could be made.
func (w *writer) privateOperators(private, usual []*olmv1alpha1.Subscription) error {
	var objects []snapshot.Object
	for _, subscription := range private {
		spec := subscription.Spec
		catalog := snapshot.Get[*olmv1alpha1.CatalogSource](w.capture, spec.CatalogSourceNamespace, spec.CatalogSource)
		obstacle := w.obstacle(catalog)
		beside := func(other *olmv1alpha1.Subscription) bool { return other.Namespace == subscription.Namespace }
		if obstacle == "" && slices.ContainsFunc(usual, beside) {
			obstacle = "would share its InstallPlans with the operators above, in their namespace"
		}
		if obstacle != "" {
			w.WriteString(flowyaml.Comment(fmt.Sprintf("Left out: operator %s, whose catalog %s %s.",
				w.private("operator", spec.Package), w.private("catalog", spec.CatalogSource), obstacle)))
			continue
		}
		objects = append(objects, installing(subscription, catalog)...)
	}
	if len(objects) == 0 {
		return nil
	}
	apply := &scenario.Apply{}
	made := map[snapshot.Ref]bool{}
	for _, object := range objects {
		manifest, err := json.Marshal(object)
		if err != nil {
			return err
		}
		if !made[snapshot.RefTo(object)] {
			made[snapshot.RefTo(object)] = true
			apply.Manifests = append(apply.Manifests, manifest)
		}
	}
	test := scenario.Test{Name: "the operators of private catalogs", Setup: []scenario.Step{{Apply: apply}}}
	text, err := flowyaml.Marshal(map[string][]scenario.Test{"tests": {test}},
		flowyaml.Comments{"": {"The cluster must be able to pull these catalogs. It runs whatever they hold."}})
	w.WriteString(text)
	return err
}

// obstacle says why a catalog, which may be nil, cannot be made on another cluster, or gives "".
func (w *writer) obstacle(catalog *olmv1alpha1.CatalogSource) string {
	if catalog == nil {
		return "was not captured"
	}
	spec := catalog.Spec
	registry, _, _ := strings.Cut(spec.Image, "/")
	host, _, _ := strings.Cut(registry, ":")
	switch {
	case spec.SourceType != olmv1alpha1.SourceTypeGrpc || spec.Image == "":
		return "has no image, and was served from within that cluster"
	case host == "localhost" || strings.HasSuffix(strings.TrimSuffix(host, ".cluster.local"), ".svc"):
		return "is in that cluster's own registry"
	case strings.Join(spec.Secrets, "") != "":
		return "needs a pull secret"
	case w.anonymize:
		return "has an image that would name its owner"
	}
	return ""
}

// installing gives the objects that install an operator from its catalog, in order.
func installing(subscription *olmv1alpha1.Subscription, catalog *olmv1alpha1.CatalogSource) (objects []snapshot.Object) {
	olmKind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: olmv1alpha1.SchemeGroupVersion.String(), Kind: kind}
	}
	for _, name := range []string{catalog.Namespace, subscription.Namespace} {
		if name != platform.MarketplaceNamespace && name != platform.GlobalOperatorsNamespace {
			objects = append(objects, &corev1.Namespace{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name},
			})
		}
	}
	source := &olmv1alpha1.CatalogSource{
		TypeMeta:   olmKind(olmv1alpha1.CatalogSourceKind),
		ObjectMeta: metav1.ObjectMeta{Namespace: catalog.Namespace, Name: catalog.Name},
		Spec:       olmv1alpha1.CatalogSourceSpec{SourceType: catalog.Spec.SourceType, Image: catalog.Spec.Image},
	}
	if pod := catalog.Spec.GrpcPodConfig; pod != nil {
		source.Spec.GrpcPodConfig = &olmv1alpha1.GrpcPodConfig{
			SecurityContextConfig: pod.SecurityContextConfig, ExtractContent: pod.ExtractContent,
		}
	}
	objects = append(objects, source)
	if subscription.Namespace != platform.GlobalOperatorsNamespace {
		objects = append(objects, &olmv1.OperatorGroup{
			TypeMeta:   metav1.TypeMeta{APIVersion: olmv1.SchemeGroupVersion.String(), Kind: olmv1.OperatorGroupKind},
			ObjectMeta: metav1.ObjectMeta{Namespace: subscription.Namespace, Name: subscription.Namespace},
			Spec:       olmv1.OperatorGroupSpec{TargetNamespaces: []string{subscription.Namespace}},
		})
	}
	return append(objects, &olmv1alpha1.Subscription{
		TypeMeta:   olmKind(olmv1alpha1.SubscriptionKind),
		ObjectMeta: metav1.ObjectMeta{Namespace: subscription.Namespace, Name: subscription.Name},
		Spec: &olmv1alpha1.SubscriptionSpec{
			Package: subscription.Spec.Package, Channel: subscription.Spec.Channel,
			CatalogSource: catalog.Name, CatalogSourceNamespace: catalog.Namespace,
		},
	})
}

package openshift

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/ingress"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/olm"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// InstalledDefinitions gives the CRDs of a new cluster, and those of its management cluster if it is hosted.
func InstalledDefinitions(spec clusterspec.Spec) (own, management []*apiextensionsv1.CustomResourceDefinition, err error) {
	version, err := release.Parse(spec.Version)
	if err != nil {
		return nil, nil, err
	}
	stored, err := spec.StoredKinds(version)
	hosted := spec.Topology() == scenario.Hosted
	for _, definition := range allDefinitions(hosted, version.Minor(), stored) {
		own = append(own, definition.Object())
	}
	for _, definition := range managementDefinitions() {
		management = append(management, definition.Object())
	}
	return own, management, err
}

func allDefinitions(hosted bool, minor release.Minor, stored []clusterspec.StoredKind) []manager.Definition {
	all := slices.Concat(definitions(hosted, minor), olm.Definitions(), []manager.Definition{ingress.Definition()})
	for _, kind := range stored {
		all = append(all, storedDefinition(kind))
	}
	return all
}

// serveAPIs adds the kinds of a release that the cluster lacks, and the objects that come with them.
func (s *Simulator) serveAPIs(ctx context.Context, version release.Version) error {
	if s.servedFor == version.Minor() {
		return nil
	}
	stored, err := s.spec.StoredKinds(version)
	if err != nil {
		return err
	}
	wanted := allDefinitions(s.management != nil, version.Minor(), stored)
	var namespaces []string
	var objects []client.Object
	for _, kind := range stored {
		if kind.Object == "" || s.served.Has(keyOf(storedDefinition(kind))) {
			continue
		}
		object, err := s.installedObject(kind)
		if err != nil {
			return fmt.Errorf("make %s/%s: %w", kind.Kind, kind.Object, err)
		}
		objects = append(objects, object)
		if kind.Namespace != "" {
			namespaces = append(namespaces, kind.Namespace)
		}
	}
	wanted = slices.DeleteFunc(wanted, func(definition manager.Definition) bool { return s.served.Has(keyOf(definition)) })
	if err := s.Define(ctx, wanted...); err != nil {
		return err
	}
	if err := s.Populate(ctx, namespaces, objects); err != nil {
		return err
	}
	for _, definition := range wanted {
		s.served.Insert(keyOf(definition))
	}
	s.servedFor = version.Minor()
	return nil
}

func keyOf(definition manager.Definition) string {
	return definition.APIVersion() + " " + definition.Kind
}

func storedDefinition(kind clusterspec.StoredKind) manager.Definition {
	return manager.Definition{
		Kind: kind.Kind, Version: cmp.Or(kind.Version, "v1"), Resource: kind.Resource, ShortName: kind.ShortName,
		Namespaced: kind.Namespace != "", NoStatus: kind.NoStatus,
	}
}

// installedObject gives the object of a kind that an install of this cluster makes.
func (s *Simulator) installedObject(kind clusterspec.StoredKind) (*unstructured.Unstructured, error) {
	spec := map[string]any{}
	if kind.Spec != nil {
		if err := json.Unmarshal(kind.Spec, &spec); err != nil {
			return nil, err
		}
	}
	switch kind.Resource {
	case "apiservers." + configv1.GroupName:
		if s.spec.Cluster.EncryptEtcd {
			spec["encryption"] = map[string]any{"type": string(configv1.EncryptionTypeAESCBC)}
		}
	case "schedulers." + configv1.GroupName:
		spec["mastersSchedulable"] = s.spec.Masters() > 0 && s.spec.Topology() != scenario.Standard
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetAPIVersion(storedDefinition(kind).APIVersion())
	object.SetKind(kind.Kind)
	object.SetNamespace(kind.Namespace)
	object.SetName(kind.Object)
	return object, nil
}

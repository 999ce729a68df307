package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

const (
	definitionsPrefix = "/registry/apiextensions.k8s.io/customresourcedefinitions/"
	// definitionsAge stands for the installer's bootstrap, which made a real cluster's CRDs in its etcd long before.
	definitionsAge = time.Minute
)

// storeDefinitions puts the CRDs into etcd before the API server first starts. Creating them later is slow:
// older API servers build their whole OpenAPI document again for each one, and newer ones hold up every
// create for two seconds while its CRD is new.
func (p *ControlPlane) storeDefinitions(ctx context.Context) error {
	for _, definition := range p.options.Definitions {
		value, err := json.Marshal(established(definition))
		if err != nil {
			return fmt.Errorf("encode the CRD %s: %w", definition.Name, err)
		}
		_, err = p.etcd.Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(definitionsPrefix + definition.Name), Value: value})
		if err != nil {
			return fmt.Errorf("store the CRD %s: %w", definition.Name, err)
		}
	}
	return nil
}

// established gives a CRD as an API server leaves it once it has accepted it.
func established(given *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	definition := given.DeepCopy()
	since := metav1.NewTime(time.Now().Add(-definitionsAge))
	definition.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	definition.UID = uuid.NewUUID()
	definition.Generation = 1
	definition.CreationTimestamp = since
	// This fills in the other names, and status.storedVersions.
	apiextensionsv1.SetDefaults_CustomResourceDefinition(definition)
	definition.Status.AcceptedNames = definition.Spec.Names
	definition.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{
			Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: since,
			Reason: "NoConflicts", Message: "no conflicts found",
		},
		{
			Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: since,
			Reason: "InitialNamesAccepted", Message: "the initial names have been accepted",
		},
	}
	return definition
}

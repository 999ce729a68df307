package scenario

import (
	"encoding/json"
	"fmt"
)

// DefaultWorkloadImage is Kubernetes' own BusyBox for tests, which is built for every architecture.
const DefaultWorkloadImage = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1"

// Workloads are what must survive the path.
type Workloads struct {
	Skip         bool              `json:"skip,omitempty" jsonschema:"Install none of the built-in workloads."`
	Image        string            `json:"image,omitempty" jsonschema:"A BusyBox image that the cluster can pull."`
	StorageClass string            `json:"storageClass,omitempty" jsonschema:"The class of the StatefulSet's volume. Default: the cluster's, and without one no volume."`
	Manifests    []json.RawMessage `json:"manifests,omitempty" jsonschema:"Objects of your own to create before the first hop, and remove after the last."`
	Assertions   []Operand         `json:"assertions,omitempty" jsonschema:"What must be true after each hop. The namespace defaults to the workloads', and 'version' is the cluster's."`

	LoadBalancer            bool              `json:"loadBalancer,omitempty" jsonschema:"Put the Deployment behind a LoadBalancer Service too, and sample that."`
	LoadBalancerAnnotations map[string]string `json:"loadBalancerAnnotations,omitempty" jsonschema:"That Service's annotations."`
}

func (w Workloads) check(reject rejecter) {
	checkManifests("workloads", w.Manifests, reject)
	if !w.LoadBalancer && len(w.LoadBalancerAnnotations) > 0 {
		reject("workloads.loadBalancerAnnotations", "there is no Service for them; set \"loadBalancer: true\"")
	}
	for i, assertion := range w.Assertions {
		assertion.check(fmt.Sprintf("workloads.assertions[%d]", i), reject)
	}
}

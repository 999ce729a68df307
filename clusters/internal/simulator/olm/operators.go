package olm

import (
	"context"
	"encoding/json"
	"errors"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func customResources(pkg string) []manager.Definition {
	if pkg == virtualization {
		return []manager.Definition{
			{Kind: "HyperConverged", Version: "v1beta1", Resource: "hyperconvergeds.hco.kubevirt.io", ShortName: "hco", Namespaced: true},
			{Kind: "KubeVirt", Version: "v1", Resource: "kubevirts.kubevirt.io", ShortName: "kv", Namespaced: true},
		}
	}
	return []manager.Definition{{Kind: "Demo", Version: "v1", Resource: "demos.demo.hopcheck.io", Namespaced: true}}
}

// serve installs a package's CRDs, and has its operator played in a namespace.
func (o *OLM) serve(ctx context.Context, namespace, pkg string) error {
	if pkg == spare {
		return nil
	}
	o.installed[installation{namespace, pkg}] = true
	if o.served[pkg] {
		return nil
	}
	err := o.Define(ctx, customResources(pkg)...)
	for _, resource := range customResources(pkg) {
		err = errors.Join(err, o.Live.WatchKind(ctx, resource.APIVersion(), resource.Kind))
	}
	o.served[pkg] = err == nil
	return err
}

// operate plays a package's operator, at the version of its running pod.
func (o *OLM) operate(ctx context.Context, namespace, pkg string) error {
	version, runs := o.Running(namespace, bundle{pkg: pkg}.deployment())
	if !runs {
		return nil
	}
	if err := o.onRun(ctx, pkg, version); err != nil {
		return err
	}
	if pkg == virtualization {
		return o.hyperConverged(ctx, namespace, version)
	}
	// The demo operator runs one Deployment for the Demo that is named like it.
	resource := o.Cluster.Find(snapshot.Ref{Kind: "Demo", Namespace: namespace, Name: demo})
	if resource == nil {
		return nil
	}
	done, err := o.Deploy(ctx,
		clusterspec.Operand{Kind: "Deployment", Namespace: namespace, Name: demo, Role: platform.Worker, Replicas: 1}, version.String())
	if !done {
		return err
	}
	return o.setStatus(ctx, resource, struct {
		Version string `json:"version"`
	}{version.String()})
}

// setStatus writes a status, if that changes it, on an object of a kind that the client has no type for.
func (o *OLM) setStatus(ctx context.Context, object snapshot.Object, status any) error {
	before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return err
	}
	after := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(body, &after.Object); err != nil ||
		apiequality.Semantic.DeepEqual(before["status"], after.Object["status"]) {
		return err
	}
	after.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	after.SetNamespace(object.GetNamespace())
	after.SetName(object.GetName())
	return o.Client.Status().Patch(ctx, after, client.RawPatch(types.MergePatchType, body))
}

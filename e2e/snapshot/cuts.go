package snapshot

import (
	"bytes"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/dump"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// cuts only save time. Each names a field that decode or slim drops in any case, and a
// test holds a capture that is read with them to be the same as one that is read without.
type cuts struct {
	// common are for objects that are held whole.
	common dump.Cuts
	// byKind leave of a pod what is its own, and sharedByReplicas leave the rest.
	byKind           map[string]dump.Cuts
	sharedByReplicas dump.Cuts
}

func newCuts() cuts {
	shared := podSpecCut()
	maps.Copy(shared.Within, cutting("affinity", "hostname", "nodeName", "volumes").Within)
	return cuts{
		common:           commonCuts(),
		byKind:           cutsByKind(),
		sharedByReplicas: dump.Cuts{"metadata": {}, "spec": shared, "status": {}},
	}
}

func commonCuts() dump.Cuts {
	return dump.Cuts{"metadata": {Within: dump.Cuts{
		"managedFields": {},
		"annotations":   {Within: dump.Cuts{corev1.LastAppliedConfigAnnotation: {}}},
	}}}
}

func cutsByKind() map[string]dump.Cuts {
	workload := dump.Cuts{"spec": within("template", within("spec", podSpecCut()))}
	containerStatus := cutting("allocatedResources", "containerID", "image", "imageID", "resources", "volumeMounts")
	ownSpec := podSpecCut()
	maps.Copy(ownSpec.Within, cutting("containers", "initContainers", "nodeSelector", "tolerations").Within)
	byKind := map[string]dump.Cuts{
		"Pod": {
			"metadata": {Within: dump.Cuts{"managedFields": {}, "annotations": {Unless: []string{corev1.MirrorPodAnnotationKey}}}},
			"spec":     ownSpec,
			"status": {Within: dump.Cuts{
				"conditions":            {ItemsWithout: "type: Ready\n"},
				"containerStatuses":     containerStatus,
				"initContainerStatuses": containerStatus,
			}},
		},
		"Deployment":    workload,
		"DaemonSet":     workload,
		"StatefulSet":   workload,
		"ReplicaSet":    {"spec": cutting("template")},
		"Node":          {"status": cutting("images")},
		"MachineConfig": {"spec": cutting("config")},
		"InstallPlan":   {"status": within("plan", within("resource", cutting("manifest")))},
		"ClusterServiceVersion": {
			"metadata": {Within: dump.Cuts{"managedFields": {}, "annotations": cutting("alm-examples", corev1.LastAppliedConfigAnnotation)}},
			"spec":     cutting("description", "icon"),
		},
	}
	for name, own := range byKind {
		byKind[name] = commonCuts()
		maps.Copy(byKind[name], own)
	}
	return byKind
}

func podSpecCut() dump.Cut {
	container := cutting("args", "command", "envFrom", "imagePullPolicy", "lifecycle", "livenessProbe", "readinessProbe",
		"securityContext", "startupProbe", "terminationMessagePath", "terminationMessagePolicy", "volumeMounts")
	container.Within["env"] = dump.Cut{Unless: []string{"_proxy"}}
	return dump.Cut{Within: dump.Cuts{
		"containers":       container,
		"initContainers":   container,
		"imagePullSecrets": {},
		"securityContext":  {},
		"volumes":          {Unless: []string{"persistentvolumeclaim"}},
	}}
}

// cutting leaves out some whole fields of a field.
func cutting(keys ...string) dump.Cut {
	cuts := dump.Cuts{}
	for _, key := range keys {
		cuts[key] = dump.Cut{}
	}
	return dump.Cut{Within: cuts}
}

func within(key string, cut dump.Cut) dump.Cut { return dump.Cut{Within: dump.Cuts{key: cut}} }

// needless reports, from its text alone, an object that would be dropped once it was parsed.
// Where the text leaves a doubt, the object is parsed.
func (f *captureFile) needless(k *kind, text []byte) bool {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	switch k.name {
	case "Event":
		return has("\ntype: Normal\n") && !has("\ntype: Warning") && !has("pulled")
	case "ClusterServiceVersion":
		return has("\n    olm.copiedFrom: ") && has("\n  reason: Copied\n")
	case "APIRequestCount":
		return has("\n  requestCount: ") && !has("removedInRelease: ")
	case "ConfigMap":
		return f.detailsLater && has("\n  uid: ") && !has(platform.GatesName) && !has(platform.AcksName)
	}
	return false
}

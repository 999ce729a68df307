package kubelet

import (
	"context"
	_ "embed"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	kwokconfig "sigs.k8s.io/kwok/pkg/config"
	"sigs.k8s.io/kwok/pkg/utils/lifecycle"
)

//go:embed stages.yaml
var stagesYAML string

// loadStages gives what kwok does to nodes and to pods.
//
// A stage that meets its first object fills a cache of types in kwok's CEL library, which is global and has no lock.
// kwok's node and pod controllers would do that side by side, and could crash. So each kind's stages meet an object here first.
func loadStages(ctx context.Context) (map[internalversion.StageResourceRef][]*internalversion.Stage, error) {
	stages := map[internalversion.StageResourceRef][]*internalversion.Stage{}
	for document := range strings.SplitSeq(stagesYAML, "\n---\n") {
		stage, err := kwokconfig.UnmarshalWithType[*internalversion.Stage](document)
		if err != nil {
			return nil, err
		}
		stages[stage.Spec.ResourceRef] = append(stages[stage.Spec.ResourceRef], stage)
	}
	for ref, ofKind := range stages {
		if err := meetEmptyObject(ctx, ref.Kind, ofKind); err != nil {
			return nil, err
		}
	}
	return stages, nil
}

func meetEmptyObject(ctx context.Context, kind string, stages []*internalversion.Stage) error {
	var empty runtime.Object = &corev1.Pod{}
	if kind == "Node" {
		empty = &corev1.Node{}
	}
	matcher, err := lifecycle.NewLifecycle(stages)
	if err != nil {
		return err
	}
	_, err = matcher.Match(ctx, &lifecycle.Event{Data: empty})
	return err
}

package openshift

import (
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
)

// rewrite makes an operator's changes to objects, if its version is new since it last ran.
func (s *Simulator) rewrite(ctx context.Context, operator string, version release.Version, mechanisms clusterspec.Mechanisms) error {
	last, hasRun := s.faults.rewritten[operator]
	for _, rewrite := range mechanisms.Rewrites {
		if !hasRun || last == version.String() || rewrite.Operator != operator {
			continue
		}
		if err := s.rewriteObject(ctx, rewrite); err != nil {
			return fmt.Errorf("rewrite %s %s: %w", rewrite.Kind, rewrite.Name, err)
		}
	}
	s.faults.rewritten[operator] = version.String()
	return nil
}

// rewriteObject does nothing where the object does not exist.
func (s *Simulator) rewriteObject(ctx context.Context, rewrite clusterspec.Rewrite) error {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(rewrite.APIVersion)
	object.SetKind(rewrite.Kind)
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: rewrite.Namespace, Name: rewrite.Name}, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	text, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	text, err = rewritten(text, rewrite)
	if err != nil {
		return err
	}
	if err := object.UnmarshalJSON(text); err != nil {
		return err
	}
	return s.Client.Update(ctx, object)
}

func rewritten(object []byte, rewrite clusterspec.Rewrite) ([]byte, error) {
	var removals jsonpatch.Patch
	for _, field := range rewrite.Remove {
		path, _ := json.Marshal(field) // it is a string
		removals = append(removals, jsonpatch.Operation{"op": new(json.RawMessage(`"remove"`)), "path": new(json.RawMessage(path))})
	}
	object, err := removals.ApplyWithOptions(object, &jsonpatch.ApplyOptions{AllowMissingPathOnRemove: true})
	if err != nil || rewrite.Merge == nil {
		return object, err
	}
	return jsonpatch.MergePatch(object, rewrite.Merge)
}

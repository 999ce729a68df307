package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hopcheck/hopcheck/internal/apicall"
)

// cleanUpLimit fits into the 15 s that Prow gives after SIGTERM.
const cleanUpLimit = 5 * time.Second

// mergePatch sends a JSON merge patch, and gives the generation that it led to.
func mergePatch(ctx context.Context, resource dynamic.ResourceInterface, name, format string, values ...any) (generation int64, err error) {
	encoded := make([]any, len(values))
	for i, value := range values {
		if encoded[i], err = json.Marshal(value); err != nil {
			return 0, err
		}
	}
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		patched, err := resource.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, format, encoded...), metav1.PatchOptions{})
		if err == nil {
			generation = patched.GetGeneration()
		}
		return err
	})
	return generation, err
}

package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// acknowledge acks the admin gates of the cluster's present minor, and waits for Upgradeable to notice.
func (o offers) acknowledge(ctx context.Context, cv *configv1.ClusterVersion, grace time.Duration) error {
	current, err := release.Parse(cv.Status.Desired.Version)
	if err != nil {
		return fmt.Errorf("read the cluster's version: %w", err)
	}
	acks := map[string]string{}
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		gates, err := o.core.CoreV1().ConfigMaps(platform.GatesNamespace).Get(ctx, platform.GatesName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil // there are no gates before 4.8
		} else if err != nil {
			return err
		}
		for key := range gates.Data {
			if platform.GateApplies(key, current.Minor()) {
				acks[key] = "true"
			}
		}
		if len(acks) == 0 {
			return nil
		}
		body, err := json.Marshal(corev1.ConfigMap{Data: acks})
		if err == nil {
			_, err = o.core.CoreV1().ConfigMaps(platform.AcksNamespace).Patch(ctx, platform.AcksName, types.MergePatchType, body, metav1.PatchOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("acknowledge the admin gates: %w", err)
	}
	if len(acks) == 0 {
		return nil
	}
	o.progress("acknowledged " + strings.Join(slices.Sorted(maps.Keys(acks)), ", "))
	return o.awaitVersion(ctx, grace, func(cv *configv1.ClusterVersion) bool { return !platform.AckRequired(cv) })
}

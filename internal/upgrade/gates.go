package upgrade

import (
	"cmp"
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

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// gatesToAck gives the hop's own gates, or all those of the minor that it leaves, and whether those are all.
func gatesToAck(gates map[string]string, hop scenario.Hop, left release.Minor) (acks map[string]string, all bool, err error) {
	acks, all = map[string]string{}, true
	for _, key := range hop.Acks {
		if _, exists := gates[key]; !exists {
			return nil, false, usage.Errorf("the cluster has no admin gate %q; its gates are: %s", key, cmp.Or(strings.Join(slices.Sorted(maps.Keys(gates)), ", "), "none"))
		}
		acks[key] = "true"
	}
	for key := range gates {
		if platform.GateApplies(key, left) && hop.AckAdminGates {
			acks[key] = "true"
		}
		all = all && (acks[key] != "" || !platform.GateApplies(key, left))
	}
	return acks, all, nil
}

// acknowledge acks a hop's admin gates, and waits for Upgradeable to notice.
func (o offers) acknowledge(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) error {
	left, err := release.Parse(from.Version)
	if err != nil {
		return fmt.Errorf("read the cluster's version: %w", err)
	}
	var gates *corev1.ConfigMap
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		gates, err = o.core.CoreV1().ConfigMaps(platform.GatesNamespace).Get(ctx, platform.GatesName, metav1.GetOptions{})
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) { // there are no gates before 4.8
		return fmt.Errorf("read the admin gates: %w", err)
	}
	acks, all, err := gatesToAck(gates.Data, hop, left.Minor())
	if err != nil || len(acks) == 0 {
		return err
	}
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		body, err := json.Marshal(corev1.ConfigMap{Data: acks})
		if err == nil {
			_, err = o.core.CoreV1().ConfigMaps(platform.AcksNamespace).Patch(ctx, platform.AcksName, types.MergePatchType, body, metav1.PatchOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("acknowledge the admin gates: %w", err)
	}
	o.progress("acknowledged " + strings.Join(slices.Sorted(maps.Keys(acks)), ", "))
	return o.awaitVersion(ctx, grace, func(cv *configv1.ClusterVersion) bool { return !all || !platform.AckRequired(cv) })
}

package openshift

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// gatesToAck gives the admin gates that a hop acknowledges: those that it names, or with ackAdminGates
// every gate of the minor that it leaves. All is true if none of that minor's gates is left closed.
func gatesToAck(gates map[string]string, hop scenario.Hop, left release.Minor) (acks map[string]string, all bool, err error) {
	acks, all = map[string]string{}, true
	for _, key := range hop.Acks {
		if _, exists := gates[key]; !exists {
			names := strings.Join(slices.Sorted(maps.Keys(gates)), ", ")
			return nil, false, usage.Errorf("the cluster has no admin gate %q; its gates are: %s", key, cmp.Or(names, "none"))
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
	gates := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: platform.GatesName}}
	// There are no gates before 4.8.
	if _, err := o.Client.Get(ctx, gates, platform.GatesNamespace); err != nil {
		return fmt.Errorf("read the admin gates: %w", err)
	}
	acks, all, err := gatesToAck(gates.Data, hop, left.Minor())
	if err != nil || len(acks) == 0 {
		return err
	}
	given := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: platform.AcksNamespace, Name: platform.AcksName}}
	if err := o.Client.Patch(ctx, given, acks, "data"); err != nil {
		return fmt.Errorf("acknowledge the admin gates: %w", err)
	}
	o.Progress("acknowledged " + strings.Join(slices.Sorted(maps.Keys(acks)), ", "))
	return o.awaitVersion(ctx, "the cluster to notice the acknowledgement", grace, func(cv *configv1.ClusterVersion) bool {
		return !all || (!platform.AckRequired(cv) && !quotesGate(cv, gates.Data, acks))
	})
}

// quotesGate reports an Upgradeable=False with the text of one of these gates. From 4.23 nothing else in it shows a gate.
func quotesGate(cv *configv1.ClusterVersion, texts, keys map[string]string) bool {
	upgradeable := platform.VersionCondition(cv, "Upgradeable")
	for key := range keys {
		if upgradeable.False() && texts[key] != "" && strings.Contains(upgradeable.Message, texts[key]) {
			return true
		}
	}
	return false
}

package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/drain"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

func (d *kubeadm) upgradeNode(ctx context.Context, node, version, dir string, command []string) error {
	for _, stage := range []struct {
		fact string
		do   func() error
	}{
		{"kubeadm upgrade " + command[2] + " is running", func() error { return d.runKubeadm(ctx, node, command) }},
		{"it is being drained", func() error { return errors.Join(d.cordon(ctx, node, true), d.drain(ctx, node)) }},
		{"its new kubelet is starting", func() error {
			if err := d.run(ctx, node, "sh", "-ec", replaceKubelet, "sh", dir); err != nil {
				return err
			}
			return d.awaitKubelet(ctx, node, version)
		}},
		{"it is being uncordoned", func() error { return d.cordon(ctx, node, false) }},
	} {
		d.report(node, stage.fact)
		d.progress(node + ": " + stage.fact)
		if err := stage.do(); err != nil {
			return fmt.Errorf("%s: %s: %w", node, stage.fact, err)
		}
	}
	return nil
}

func (d *kubeadm) cordon(ctx context.Context, node string, cordoned bool) error {
	mark := "null"
	if cordoned {
		mark = `"true"`
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}},"spec":{"unschedulable":%t}}`, cordonAnnotation, mark, cordoned)
	return apicall.Retry(ctx, func(ctx context.Context) error {
		_, err := d.core.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// drain never gives up: it is for the Waiter to say that a drain is stuck, and on what.
func (d *kubeadm) drain(ctx context.Context, node string) error {
	helper := &drain.Helper{
		Ctx: ctx, Client: d.core, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		EvictErrorRetryDelay: 2 * time.Second, Timeout: time.Minute, Out: io.Discard, ErrOut: io.Discard,
	}
	for drain.RunNodeDrain(helper, node) != nil {
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func (d *kubeadm) awaitKubelet(ctx context.Context, name, version string) (failure error) {
	asked := time.Now()
	err := d.source.Follow(ctx, func(cluster *snapshot.Snapshot) bool {
		if cluster.Stale() == nil && runsKubelet(snapshot.Get[*corev1.Node](cluster, "", name), version) {
			return true
		}
		if time.Since(asked) > kubeletGrace {
			asked, failure = time.Now(), d.run(ctx, name, "sh", "-c", kubeletStaysUp)
		}
		return failure != nil
	})
	return errors.Join(err, failure)
}

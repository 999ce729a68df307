package suites

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// The kubelet may start the container again after the reboot, so it checks which boot it is in.
const rebootOnce = `[ "$(cat /proc/sys/kernel/random/boot_id)" != "$1" ] || chroot /host systemctl reboot`

// boot is one boot of a node.
type boot struct{ node, id string }

// rebootTests gives the test that reboots a master, if any hop asks for that.
func rebootTests(s *scenario.Scenario) []*listedTest {
	test := listUserTest(Test{
		Name:   runner.Prefix + "A master is rebooted during the hop",
		Labels: []string{"midway"},
		During: rebootMaster,
	})
	test.builtIn = true
	for i, hop := range s.Path {
		if hop.Midway != nil && hop.Midway.RebootMaster {
			test.Hops = append(test.Hops, i+1)
		}
	}
	if test.Hops == nil {
		return nil
	}
	return []*listedTest{test}
}

// rebootMaster only makes sure that the reboot happens. The hop's own checks judge how the cluster takes it.
func rebootMaster(ctx context.Context, _ gomega.Gomega, hop Hop) {
	chosen, begun := rebootBegun(hop.step.Timeline())
	if !begun {
		chosen = chooseMaster(ctx, hop)
	}
	hop.About(snapshot.Ref{Kind: "Node", Name: chosen.node})
	var rebooted bool
	settled := func(cluster *snapshot.Snapshot) bool {
		node := snapshot.Get[*corev1.Node](cluster, "", chosen.node)
		rebooted = node != nil && node.Status.NodeInfo.BootID != chosen.id
		// The update's own reboot of the node must not be taken for ours.
		return rebooted || (node != nil && node.Spec.Unschedulable)
	}
	// A resumed run may find another member of etcd down by now.
	safe := followUntil(ctx, hop, func(cluster *snapshot.Snapshot) bool { return settled(cluster) || masterSafeToReboot(cluster) != nil })
	if safe && !settled(hop.Snapshot()) {
		if err := startRebootPod(ctx, hop, chosen); err != nil {
			hop.giveUp("could not be rebooted: %v", err)
		}
		followUntil(ctx, hop, settled)
	}
	if !rebooted {
		hop.giveUp("did not reboot before its own update began, so nothing was tested; " +
			"check that it can pull the workloads' image, or lower midway.at")
	}
}

// followUntil reports whether done was true of a current snapshot before the hop ended.
func followUntil(ctx context.Context, hop Hop, done func(*snapshot.Snapshot) bool) bool {
	return hop.cluster().Follow(ctx, func(cluster *snapshot.Snapshot) bool { return cluster.Stale() == nil && done(cluster) }) == nil
}

// rebootBegun gives the boot that an earlier process of this run has set out to end.
func rebootBegun(hop timeline.Window) (chosen boot, begun bool) {
	for _, action := range hop.Begun(timeline.Action) {
		for _, running := range hop.Of(timeline.Boot) {
			if action.Detail == timeline.Reboot && running.Object == action.Object && !running.From.After(action.From) {
				chosen, begun = boot{node: running.Object.Name, id: running.Detail}, true
			}
		}
	}
	return chosen, begun
}

// chooseMaster waits for the scenario's point in the hop, and notes the reboot in the timeline.
func chooseMaster(ctx context.Context, hop Hop) boot {
	at := hop.step.Spec.Midway.At
	var master *corev1.Node
	var completed bool
	reached := followUntil(ctx, hop, func(cluster *snapshot.Snapshot) bool {
		master = masterSafeToReboot(cluster)
		_, completed = platform.Newest(cluster.Version())
		return master != nil && wait.PercentUpdated(cluster, hop.Target()) >= at
	})
	if !reached || completed {
		hop.giveUp("the update was complete before %d%% of it was seen, so nothing was tested; lower midway.at", at)
	}
	now := time.Now()
	hop.cluster().Timeline.Add(timeline.Interval{
		Kind:    timeline.Action,
		Object:  snapshot.RefTo(master),
		Detail:  timeline.Reboot,
		Message: "rebooted by hopcheck",
		From:    now,
		To:      now.Add(time.Millisecond),
	})
	hop.step.Progress(fmt.Sprintf("hop %d: rebooting %s", hop.Number(), master.Name))
	return boot{node: master.Name, id: master.Status.NodeInfo.BootID}
}

// masterSafeToReboot gives a master to reboot, or nil while any master or arbiter is unavailable: two down would cost etcd its quorum.
func masterSafeToReboot(cluster *snapshot.Snapshot) (spare *corev1.Node) {
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if platform.IsEtcdMember(node) && platform.Unavailable(node) {
			return nil
		}
		if platform.IsMaster(node) {
			spare = node
		}
	}
	return spare
}

// plannedReboot is what a dry run says of startRebootPod.
func plannedReboot(at int) change.Change {
	namespaces := corev1.Resource("namespaces")
	constraints := schema.GroupResource{Group: "security.openshift.io", Resource: "securitycontextconstraints"}
	return change.Change{
		Description: fmt.Sprintf("at %d%% of the operators, reboot a master with a privileged pod in a new namespace", at),
		Needs: []change.Permission{
			{Verb: "create", Resource: namespaces},
			{Verb: "patch", Resource: namespaces},
			{Verb: "get", Resource: corev1.Resource("serviceaccounts")},
			{Verb: "create", Resource: corev1.Resource("pods")},
			{Verb: "use", Resource: constraints, Name: "privileged"},
		},
	}
}

// startRebootPod starts a privileged pod that ends one boot of a node, as `oc debug node` would.
func startRebootPod(ctx context.Context, hop Hop, chosen boot) error {
	client := hop.cluster().Client
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: hop.Namespace()}}
	privileged := map[string]string{
		"pod-security.kubernetes.io/enforce":             "privileged",
		"security.openshift.io/scc.podSecurityLabelSync": "false",
	}
	if err := client.Patch(ctx, namespace, privileged, "metadata", "labels"); err != nil {
		return err
	}
	// A cluster's default node selector would keep the pod off a master.
	if err := client.Patch(ctx, namespace, "", "metadata", "annotations", "openshift.io/node-selector"); err != nil {
		return err
	}
	return client.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "reboot-" + chosen.id},
		Spec: corev1.PodSpec{
			NodeName:      chosen.node,
			HostPID:       true,
			RestartPolicy: corev1.RestartPolicyNever,
			Tolerations:   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Volumes: []corev1.Volume{
				{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}},
			},
			Containers: []corev1.Container{{
				Name:            "reboot",
				Image:           cmp.Or(hop.tests.scenario.Workloads.Image, scenario.DefaultWorkloadImage),
				Command:         []string{"sh", "-c", rebootOnce, "sh", chosen.id},
				SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
				VolumeMounts:    []corev1.VolumeMount{{Name: "host", MountPath: "/host"}},
			}},
		},
	}, namespace.Name)
}

package wait

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/changed"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// templatesPerWorkload is how many rollouts of one workload count in one wait. An operator that
// rewrites its operand without end is not making progress.
const templatesPerWorkload = 5

// revisionsPerPod is the same for a static pod, which rolls again for each certificate or setting that changes in a hop.
const revisionsPerPod = 10

var manifestsDone = regexp.MustCompile(`(\d+) of \d+ done|(\d+)% complete`)

// progress notices when a cluster reaches a milestone for the first time. A condition that flaps,
// a retry and a recreated pod reach only old milestones, so they are not progress.
type progress struct {
	reached map[string]bool
	// best holds high-water marks, by subject.
	best      map[string]int
	templates map[snapshot.Ref]map[uint64]bool
	revisions map[snapshot.Ref]map[string]bool
	// observed holds the last state that was looked at of the objects whose milestones depend on nothing else.
	observed map[snapshot.Ref]snapshot.Object
	// pods are those of the last snapshot.
	pods  []*corev1.Pod
	moved bool
}

func newProgress() *progress {
	return &progress{
		reached: map[string]bool{}, best: map[string]int{}, observed: map[snapshot.Ref]snapshot.Object{},
		templates: map[snapshot.Ref]map[uint64]bool{}, revisions: map[snapshot.Ref]map[string]bool{},
	}
}

// isNew is false for an object that has been looked at as it is, and so can reach no new milestone.
func (p *progress) isNew(object snapshot.Object) bool {
	ref := snapshot.RefTo(object)
	if changed.Same(p.observed[ref], object) {
		return false
	}
	p.observed[ref] = object
	return true
}

func (p *progress) reach(holds bool, milestone ...any) {
	if !holds {
		return
	}
	if key := fmt.Sprintln(milestone...); !p.reached[key] {
		p.reached[key], p.moved = true, true
	}
}

func (p *progress) climb(height int, subject ...any) {
	key := fmt.Sprintln(subject...)
	if best, known := p.best[key]; !known || height > best {
		p.best[key], p.moved = height, true
	}
}

// observe reports whether the cluster has made real progress since the last call.
func (p *progress) observe(cluster *snapshot.Snapshot, target converge.Target, causes []diagnose.Cause) bool {
	p.moved = false
	judged := target.Scope(cluster)
	p.observeVersion(cluster)
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		p.observeNode(cluster, node)
	}
	for _, workload := range cluster.Workloads() {
		if judged(workload.GetNamespace()) && p.isNew(workload) {
			p.observeWorkload(workload)
		}
	}
	pods := snapshot.All[*corev1.Pod](cluster)
	for _, pod := range changed.Between(p.pods, pods) {
		if pod != nil && platform.IsMirror(pod) && platform.PodReady(pod) {
			p.observeStaticPod(pod)
		}
	}
	p.pods = pods
	for _, job := range snapshot.All[*batchv1.Job](cluster) {
		if judged(job.Namespace) && platform.JobSeries(job) == "" {
			p.climb(int(job.Status.Succeeded), "job", job.Namespace, job.Name)
		}
	}
	for _, csv := range snapshot.All[*olmv1alpha1.ClusterServiceVersion](cluster) {
		p.reach(true, "csv", csv.Namespace, csv.Name, csv.Status.Phase == olmv1alpha1.CSVPhaseSucceeded)
	}
	for _, operator := range target.Operators {
		installed := operator.Installation(cluster)
		p.reach(true, "installed", installed)
		p.climb(-len(operator.Unconverged(cluster)), "operands", installed)
	}
	for _, cause := range causes {
		// A workload's own counts are followed for each template, up to a limit.
		if _, isWorkload := platform.RolloutOf(cluster.Find(cause.Object)); !isWorkload {
			p.observeCounts(cause.Object, cause.Summary)
		}
	}
	for _, step := range target.Steps {
		p.reach(true, "step", step.Object, step.Fact)
	}
	if target.Hosted != nil || cluster.Hosted() {
		p.observeHosted(cluster)
	}
	return p.moved
}

// observeCounts takes a count in a message for progress once it has moved, and not when it first appears.
func (p *progress) observeCounts(about snapshot.Ref, message string) {
	for _, count := range platform.CountsIn(message) {
		key := fmt.Sprintln("count", about, count.Subject, count.Total)
		if best, known := p.best[key]; !known || count.Done > best {
			p.best[key] = count.Done
			p.moved = p.moved || known
		}
	}
}

// observeHosted counts nodes by their OS and not by name, since Replace makes new ones.
func (p *progress) observeHosted(cluster *snapshot.Snapshot) {
	for _, workload := range cluster.Management().Workloads() {
		p.observeWorkload(workload)
	}
	for _, pool := range snapshot.All[*hyperv1.NodePool](cluster.Management()) {
		p.reach(true, "node pool", pool.Name, pool.Spec.Release.Image, pool.Status.Version)
	}
	ready := map[string]int{}
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if info := node.Status.NodeInfo; platform.NodeReady(node) {
			ready[node.Labels[hyperv1.NodePoolLabel]+info.OSImage+info.KubeletVersion]++
		}
	}
	for group, count := range ready {
		p.climb(count, "ready nodes", group)
	}
}

// observeStaticPod counts the new images or revision of a ready static pod. OpenShift often rolls one with the same images.
func (p *progress) observeStaticPod(pod *corev1.Pod) {
	ref, revision := snapshot.RefTo(pod), platform.RevisionOf(pod)
	p.reach(true, ref, images(pod))
	if p.revisions[ref] == nil {
		p.revisions[ref] = map[string]bool{}
	}
	if !p.revisions[ref][revision] && len(p.revisions[ref]) < revisionsPerPod {
		p.revisions[ref][revision], p.moved = true, true
	}
}

func images(pod *corev1.Pod) []string {
	var names []string
	for _, container := range pod.Spec.Containers {
		names = append(names, container.Image)
	}
	return names
}

func (p *progress) observeVersion(cluster *snapshot.Snapshot) {
	if version := cluster.Version(); version != nil && p.isNew(version) {
		newest, completed := platform.Newest(version)
		p.reach(true, "history", newest.Image, completed)
		// The count falls whenever the cluster-version operator restarts.
		if match := manifestsDone.FindStringSubmatch(platform.VersionCondition(version, "Progressing").Message); match != nil {
			done, _ := strconv.Atoi(match[1] + match[2])
			p.climb(done, "manifests", newest.Image, match[1] == "")
		}
	}
	for _, operator := range snapshot.All[*configv1.ClusterOperator](cluster) {
		if !p.isNew(operator) {
			continue
		}
		for _, version := range operator.Status.Versions {
			p.reach(true, "operator", operator.Name, version.Name, version.Version)
		}
		p.observeCounts(snapshot.RefTo(operator), platform.OperatorCondition(operator, "Progressing").Message)
		healthy := platform.OperatorCondition(operator, "Available").True() && !platform.OperatorCondition(operator, "Degraded").True()
		p.reach(healthy && !platform.OperatorCondition(operator, "Progressing").True(),
			"settled", operator.Name, platform.ReportedVersion(operator))
	}
}

func (p *progress) observeNode(cluster *snapshot.Snapshot, node *corev1.Node) {
	config := platform.ConfigOf(node)
	// Nodes that an autoscaler adds are born updated, and must not hide a stall.
	if config.Updating() {
		p.reach(true, "updating", node.Name, config.Desired)
	} else if !p.reached[fmt.Sprintln("updating", node.Name, config.Desired)] && !node.Spec.Unschedulable {
		return
	}
	p.reach(config.Drained(), "drained", node.Name, config.Desired)
	p.reach(!platform.NodeReady(node), "rebooting", node.Name, config.Desired)
	p.reach(platform.NodeReady(node) && p.reached[fmt.Sprintln("rebooting", node.Name, config.Desired)], "back", node.Name, config.Desired)
	p.reach(!config.Updating(), "updated", node.Name, config.Desired)
	if node.Spec.Unschedulable {
		left := 0
		for _, pod := range cluster.PodsOn(node.Name) {
			if platform.Evictable(pod) {
				left++
			}
		}
		p.climb(-left, "pods left", node.Name, config.Desired)
	}
}

func (p *progress) observeWorkload(workload snapshot.Object) {
	ref := snapshot.RefTo(workload)
	rollout, _ := platform.RolloutOf(workload)
	if !rollout.Observed {
		return // its counts are still those of the last template
	}
	hash := fnv.New64a()
	encoded, _ := rollout.Template.Marshal() // cannot fail for a decoded object
	hash.Write(encoded)
	template := hash.Sum64()
	if p.templates[ref] == nil {
		p.templates[ref] = map[uint64]bool{}
	}
	if !p.templates[ref][template] && len(p.templates[ref]) >= templatesPerWorkload {
		return
	}
	p.templates[ref][template] = true
	p.climb(int(rollout.Updated), "updated", ref, template)
	// Old pods count as available too, so this is the fewest new ones that can be.
	p.climb(int(rollout.Available-(rollout.Existing-rollout.Updated)), "available", ref, template)
}

// shuttingDown reports a pod on a cordoned node that is within its grace period, however long that is.
func shuttingDown(cluster *snapshot.Snapshot, since time.Time) bool {
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if !node.Spec.Unschedulable || !platform.NodeReady(node) {
			continue
		}
		for _, pod := range cluster.PodsOn(node.Name) {
			// A pod that is made again and again on the node is not a drain at work.
			end := pod.DeletionTimestamp
			if end != nil && end.After(cluster.Time()) && platform.Evictable(pod) && pod.CreationTimestamp.Time.Before(since) {
				return true
			}
		}
	}
	return false
}

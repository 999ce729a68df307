package minimize

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// managedLabel matches the labels that a kubelet or a cloud sets, and that a test must not change on a real node.
var managedLabel = regexp.MustCompile(`^((beta|node|topology|failure-domain\.beta)\.)?kubernetes\.io/|^node\.openshift\.io/`)

// placement copies what decides where a workload's pods can go, and notes which of the nodes' labels that reads.
type placement struct {
	*draft
	placeholder *placeholder
	nodes       []*corev1.Node
	// read holds the keys of those labels, and hosts the names that are asked for.
	read  map[string]bool
	hosts []string
}

func (d *draft) unschedulable() {
	w := d.workload(d.cause.Object)
	nodes := snapshot.All[*corev1.Node](d.Capture)
	if w == nil || len(nodes) == 0 {
		d.obstacle = "the capture does not hold the workload and the nodes"
		return
	}
	s := d.placeholderFor(w)
	p := &placement{draft: d, placeholder: s, nodes: nodes, read: map[string]bool{}}
	original := &corev1.Pod{Spec: *w.template.Spec.DeepCopy()}
	p.tieToVolumes(original)
	d.root = s.name
	// A selector goes only together with the labels that it reads. Without those it would match nothing, for another reason than it did.
	selects := len(original.Spec.NodeSelector) > 0 || requiredNodeAffinity(original) != nil
	if selects && d.needs("the choice of nodes by their labels") {
		p.copyNodeChoice(original)
	}
	if len(spreadTerms(original)) > 0 && d.needs("the pods' anti-affinity") {
		p.copyAntiAffinity(original)
	}
	p.copyTolerations(original)
	requests := commonResources(podresource.PodRequests(original, podresource.PodResourcesOptions{}))
	if strings.Contains(d.cause.Summary, "more than a whole node") {
		s.pod.Containers[0].Resources.Requests = requests
	}
	fits := func(node *corev1.Node) bool {
		matches, _ := nodeaffinity.GetRequiredNodeAffinity(original).Match(node) // a malformed term matches nothing
		return matches
	}
	s.starts = w.running > 0 && slices.ContainsFunc(nodes, fits) && s.pod.Containers[0].Resources.Requests == nil
	if !s.starts && len(spreadTerms(original)) == 0 {
		s.replicas = 1
	}
	// Pods that never all ran cannot be waited for.
	s.starts = s.starts && (w.running == w.replicas || len(spreadTerms(original)) == 0)
	p.shapeNodes()
	for _, pdb := range d.pdbsOver(w) {
		ref := snapshot.RefTo(pdb)
		if s.starts && !d.leftToPlatform(ref.Namespace) && strings.HasPrefix(d.cause.Summary, "PDB "+pdb.Name+" ") {
			s.selectors = append(s.selectors, pdb.Spec.Selector)
			d.addPDB(pdb, "It keeps the pods from all leaving their node.", true)
		}
	}
	d.offerRollout(s)
	d.create(s)
}

func requiredNodeAffinity(pod *corev1.Pod) *corev1.NodeSelector {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func spreadTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		return affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// tieToVolumes gives a pod the node affinity of its volume, which another cluster does not have.
func (p *placement) tieToVolumes(pod *corev1.Pod) {
	if requiredNodeAffinity(pod) != nil {
		return
	}
	for _, volume := range snapshot.All[*corev1.PersistentVolume](p.Capture) {
		blamed := regexp.MustCompile(`of volume ` + regexp.QuoteMeta(volume.Name) + `([ ,]|$)`).MatchString(p.cause.Summary)
		if blamed && volume.Spec.NodeAffinity != nil {
			setNodeAffinity(&pod.Spec, volume.Spec.NodeAffinity.Required)
		}
	}
}

func setNodeAffinity(pod *corev1.PodSpec, required *corev1.NodeSelector) {
	if pod.Affinity == nil {
		pod.Affinity = &corev1.Affinity{}
	}
	pod.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
}

func isRole(key string) bool {
	return slices.Contains([]string{platform.MasterLabel, platform.ControlPlaneLabel, platform.WorkerLabel, platform.ArbiterLabel}, key)
}

// nodeKey gives the label that plays a captured one's part on the test's nodes.
func (p *placement) nodeKey(key string) string {
	renamed := p.names.key(key)
	if managedLabel.MatchString(renamed) {
		_, name, _ := strings.Cut(renamed, "/")
		return "hopcheck.io/" + name
	}
	return renamed
}

// useLabel notes that the pod looks at a label of the nodes.
func (p *placement) useLabel(key string, values ...string) (string, []string) {
	if !isRole(key) {
		p.read[key] = true
	}
	if key == corev1.LabelHostname {
		p.hosts = append(p.hosts, values...)
	}
	return p.nodeKey(key), p.names.values(key, values)
}

func (p *placement) copyNodeChoice(original *corev1.Pod) {
	pod := &p.placeholder.pod
	pod.NodeSelector = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(original.Spec.NodeSelector)) {
		value := original.Spec.NodeSelector[key]
		rulesOut := func(node *corev1.Node) bool {
			has, labelled := node.Labels[key]
			return !labelled || has != value
		}
		if slices.ContainsFunc(p.nodes, rulesOut) {
			renamed, values := p.useLabel(key, value)
			pod.NodeSelector[renamed] = values[0]
		}
	}
	required := requiredNodeAffinity(original)
	if required == nil {
		return
	}
	copied := &corev1.NodeSelector{}
	for _, term := range required.NodeSelectorTerms {
		var requirements []corev1.NodeSelectorRequirement
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if requirement.Key == metav1.ObjectNameField {
				requirement.Key = corev1.LabelHostname
			}
			requirement.Key, requirement.Values = p.useLabel(requirement.Key, requirement.Values...)
			requirements = append(requirements, requirement)
		}
		copied.NodeSelectorTerms = append(copied.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: requirements})
	}
	setNodeAffinity(pod, copied)
}

func (p *placement) copyAntiAffinity(original *corev1.Pod) {
	var terms []corev1.PodAffinityTerm
	for _, term := range spreadTerms(original) {
		p.placeholder.selectors = append(p.placeholder.selectors, term.LabelSelector)
		key := term.TopologyKey
		if key != corev1.LabelHostname {
			key, _ = p.useLabel(key)
		}
		terms = append(terms, corev1.PodAffinityTerm{LabelSelector: p.names.selector(term.LabelSelector), TopologyKey: key})
	}
	pod := &p.placeholder.pod
	if pod.Affinity == nil {
		pod.Affinity = &corev1.Affinity{}
	}
	pod.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
}

// copyTolerations copies those that some node needs. The search never drops them, since the pod would only fit fewer nodes.
func (p *placement) copyTolerations(original *corev1.Pod) {
	for _, toleration := range original.Spec.Tolerations {
		needed := slices.ContainsFunc(p.nodes, func(node *corev1.Node) bool {
			return slices.ContainsFunc(lastingTaints(node), func(taint corev1.Taint) bool {
				return toleration.Key == "" || toleration.Key == taint.Key
			})
		})
		if needed {
			p.placeholder.pod.Tolerations = append(p.placeholder.pod.Tolerations, corev1.Toleration{
				Key: p.names.key(toleration.Key), Operator: toleration.Operator, Value: p.names.value(toleration.Key, toleration.Value),
			})
		}
	}
}

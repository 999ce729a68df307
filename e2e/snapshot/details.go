package snapshot

import (
	"maps"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

const fieldsOutlined = 300

var (
	pulledIn    = regexp.MustCompile(`^Successfully pulled image "[^"]*"(?: in (\S+))?`)
	fieldInText = regexp.MustCompile(`(?m)(?:^[ \t-]*|[{,] *)"?([A-Za-z][\w.-]{0,62})"? *:`)
)

// details are too bulky to hold for a whole cluster, so they are read only for the objects that a diagnosis leads to.
type details struct {
	Logs     []Log     `json:"logs,omitempty"`
	Pulls    []Pull    `json:"pulls,omitempty"`
	Outlines []Outline `json:"outlines,omitempty"`
}

func (d *details) add(more details) {
	d.Logs = append(d.Logs, more.Logs...)
	d.Pulls = append(d.Pulls, more.Pulls...)
	d.Outlines = append(d.Outlines, more.Outlines...)
}

// detailsOf gives nil for a kind of object that has none.
func detailsOf(object Object) *details {
	switch o := object.(type) {
	case *corev1.Event:
		return &details{Pulls: pullOf(o)}
	case *corev1.ConfigMap:
		return &details{Outlines: outlinesOf(o)}
	}
	return nil
}

// Pull is an image that a kubelet has fetched for a pod.
type Pull struct {
	Pod  Ref           `json:"pod"`
	At   time.Time     `json:"at"`
	Took time.Duration `json:"took,omitempty"`
}

// pullOf gives none for any other event, and for an image that was on the node already.
func pullOf(event *corev1.Event) []Pull {
	if event.Reason != "Pulled" {
		return nil
	}
	match := pulledIn.FindStringSubmatch(event.Message)
	if match == nil {
		return nil
	}
	took, _ := time.ParseDuration(match[1]) // old kubelets do not say
	pod := Ref{Kind: "Pod", Namespace: event.InvolvedObject.Namespace, Name: event.InvolvedObject.Name}
	return []Pull{{Pod: pod, At: platform.LastSeen(event), Took: took}}
}

// Pulls gives those that the snapshot holds for a pod.
func (s *Snapshot) Pulls(pod Ref) []Pull {
	return slices.DeleteFunc(slices.Clone(s.details.Pulls), func(pull Pull) bool { return pull.Pod != pod })
}

// Outline is one key of a ConfigMap, and the names of the fields in its text. Values may be secrets, so it has none.
type Outline struct {
	ConfigMap Ref      `json:"configMap"`
	Key       string   `json:"key"`
	Fields    []string `json:"fields,omitempty"`
}

func outlinesOf(config *corev1.ConfigMap) (outlines []Outline) {
	for _, key := range slices.Sorted(maps.Keys(config.Data)) {
		outline := Outline{ConfigMap: RefTo(config), Key: key}
		for _, match := range fieldInText.FindAllStringSubmatch(config.Data[key], fieldsOutlined) {
			outline.Fields = append(outline.Fields, match[1])
		}
		slices.Sort(outline.Fields)
		outline.Fields = slices.Compact(outline.Fields)
		outlines = append(outlines, outline)
	}
	return outlines
}

// Outlines gives those that the snapshot holds from a namespace.
func (s *Snapshot) Outlines(namespace string) []Outline {
	return slices.DeleteFunc(slices.Clone(s.details.Outlines), func(outline Outline) bool { return outline.ConfigMap.Namespace != namespace })
}

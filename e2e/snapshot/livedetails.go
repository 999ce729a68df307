package snapshot

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	detailsAtOnce  = 24
	readersAtOnce  = 6
	detailsTimeout = 10 * time.Second
	tailLines      = "500"
)

// nodeServices are those whose journals tell why a node does not update or does not run its pods.
func nodeServices() []string { return []string{"kubelet", "crio", "rpm-ostreed"} }

// ReadLogs replaces the details in later snapshots with the present ones of these objects. See WithLogs.
func (l *Live) ReadLogs(ctx context.Context, pods []Ref) {
	read := l.api.readDetails(ctx, l.Snapshot(), pods)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.details = read
	l.latest = nil
}

// WithLogs gives the snapshot with the details of these objects: a Pod's logs and image pulls, a Node's services' logs,
// and for a ConfigMap without a name the outlines of its namespace's. A live cluster gives the ends of its logs.
// With a nil config they come from the files of the capture.
func (s *Snapshot) WithLogs(ctx context.Context, config *rest.Config, pods []Ref) (*Snapshot, error) {
	if config == nil {
		return s.withCapturedDetails(ctx, pods)
	}
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	extended := *s
	extended.details = client.readDetails(ctx, s, pods)
	return &extended, nil
}

// readDetails gives what it can get. They add to a diagnosis, and no pass depends on having them.
func (a *api) readDetails(ctx context.Context, cluster *Snapshot, wanted []Ref) details {
	ctx, cancel := context.WithTimeout(ctx, detailsTimeout)
	defer cancel()
	wanted = wanted[:min(len(wanted), detailsAtOnce)]
	patterns := logPatterns(cluster.rules)
	parts := make([]details, len(wanted))
	var readers errgroup.Group
	readers.SetLimit(readersAtOnce)
	for i, ref := range wanted {
		readers.Go(func() error {
			switch object := cluster.Find(ref).(type) {
			case *corev1.Pod:
				parts[i] = details{Logs: a.podLogs(ctx, object, patterns), Pulls: a.pulls(ctx, object)}
			case *corev1.Node:
				parts[i].Logs = a.nodeLogs(ctx, object, patterns)
			case nil:
				parts[i].Outlines = a.outlines(ctx, ref)
			}
			return nil
		})
	}
	_ = readers.Wait() // no reader fails
	var all details
	for _, part := range parts {
		all.add(part)
	}
	return all
}

func (a *api) tail(ctx context.Context, endpoint *kind, query url.Values, of Log, patterns []*regexp.Regexp) []Log {
	body, err := a.open(ctx, endpoint, "v1", query)
	if err != nil {
		return nil
	}
	defer body.Close()
	log, _ := readLog(of, patterns, body) // the lines before a break still count
	return []Log{log}
}

func (a *api) podLogs(ctx context.Context, pod *corev1.Pod, patterns []*regexp.Regexp) (logs []Log) {
	if pod.Spec.NodeName == "" {
		return nil
	}
	endpoint := &kind{namespace: pod.Namespace, resource: "pods/" + pod.Name + "/log"}
	statuses := platform.Containers(pod)
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		of := Log{Pod: RefTo(pod), Container: container.Name}
		query := url.Values{"container": {container.Name}, "tailLines": {tailLines}, "timestamps": {"true"}}
		logs = append(logs, a.tail(ctx, endpoint, query, of, patterns)...)
		crashed := func(status corev1.ContainerStatus) bool {
			return status.Name == container.Name && status.RestartCount > 0 && !status.Ready
		}
		if slices.ContainsFunc(statuses, crashed) {
			of.Previous = true
			query.Set("previous", "true")
			logs = append(logs, a.tail(ctx, endpoint, query, of, patterns)...)
		}
	}
	return logs
}

// nodeLogs asks as `oc adm node-logs` does. Only OpenShift's kubelets serve the journal so.
func (a *api) nodeLogs(ctx context.Context, node *corev1.Node, patterns []*regexp.Regexp) (logs []Log) {
	silent := platform.NodeCondition(node, "Ready").Status == string(corev1.ConditionUnknown)
	if platform.ConfigOf(node).Current == "" || silent {
		return nil
	}
	endpoint := &kind{resource: "nodes/" + node.Name + "/proxy/logs/journal"}
	for _, service := range nodeServices() {
		query := url.Values{"unit": {service}, "tail": {tailLines}}
		logs = append(logs, a.tail(ctx, endpoint, query, Log{Pod: RefTo(node), Container: service}, patterns)...)
	}
	return logs
}

// pulls are Normal events, which no watch follows.
func (a *api) pulls(ctx context.Context, pod *corev1.Pod) (pulls []Pull) {
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	var events corev1.EventList
	a.fetch(ctx, &kind{namespace: pod.Namespace, resource: "events", fieldSelector: "reason=Pulled,involvedObject.name=" + pod.Name}, &events)
	for i := range events.Items {
		pulls = append(pulls, pullOf(&events.Items[i])...)
	}
	return pulls
}

func (a *api) outlines(ctx context.Context, wanted Ref) (outlines []Outline) {
	if wanted.Kind != "ConfigMap" || wanted.Namespace == "" {
		return nil
	}
	var configs corev1.ConfigMapList
	a.fetch(ctx, &kind{namespace: wanted.Namespace, resource: "configmaps"}, &configs)
	for i := range configs.Items {
		outlines = append(outlines, outlinesOf(&configs.Items[i])...)
	}
	return outlines
}

// fetch leaves the list empty if it cannot be read.
func (a *api) fetch(ctx context.Context, endpoint *kind, list any) {
	body, err := a.open(ctx, endpoint, "v1", url.Values{})
	if err != nil {
		return
	}
	defer body.Close()
	_ = json.NewDecoder(body).Decode(list)
}

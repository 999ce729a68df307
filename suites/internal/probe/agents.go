package probe

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

const (
	// longestRound is the most that a running agent takes between two lines: two requests that time out, and some slack.
	longestRound = 10 * time.Second
	logsPeriod   = 10 * time.Second
	// logPause lengthens the period in a large cluster, to spare its API server.
	logPause   = 200 * time.Millisecond
	logsAtOnce = 16
	maxLogSize = 16 << 20
)

// agentReader reads what the workloads' DaemonSet has sampled. The agents write it to their logs, which the kubelet
// serves without the pod network, and keeps through an outage of the API server and one restart of the container.
type agentReader struct {
	core      kubernetes.Interface
	cluster   Cluster
	daemonSet snapshot.Ref
	soFar     timeline.Window
	// skew is how far the cluster's clock is ahead of ours.
	skew time.Duration

	mutex  sync.Mutex
	agents map[types.UID]*agent
	// recorded names the backends whose samples go into the timeline.
	recorded []string
}

// agent is what has been read of one pod.
type agent struct {
	tracks *tracks
	// restarts is the pod's count when its previous container's log was last read.
	restarts int32
	// read is the time of the last line, by the cluster's clock. running is true if a round began then.
	read    time.Time
	running bool
	// answered holds the results of the last round, by the address of the peer, or "" for DNS.
	answered map[string]bool
}

func newAgentReader(cluster Cluster, namespace string, soFar timeline.Window) (*agentReader, error) {
	core, err := kubernetes.NewForConfig(cluster.Config)
	return &agentReader{
		core:      core,
		cluster:   cluster,
		daemonSet: snapshot.Ref{Kind: "DaemonSet", Namespace: namespace, Name: workload.Agent},
		soFar:     soFar,
		skew:      time.Until(cluster.Snapshot().Time()).Round(time.Second),
		agents:    map[types.UID]*agent{},
	}, err
}

func (r *agentReader) pods() []*corev1.Pod { return r.cluster.Snapshot().PodsOf(r.daemonSet) }

func (r *agentReader) record(backend string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recorded = append(r.recorded, backend)
}

// follow reads until ctx ends. A read that fails leaves its lines to the next.
func (r *agentReader) follow(ctx context.Context) {
	for wait.Sleep(ctx, max(logsPeriod, time.Duration(len(r.pods()))*logPause)) == nil {
		_ = r.read(ctx)
	}
	r.flush()
}

func (r *agentReader) flush() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, known := range r.agents {
		known.tracks.endAll()
	}
}

// read gives the first error, if any log could not be read.
func (r *agentReader) read(ctx context.Context) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, sampleLimit)
	defer cancel()
	pods := r.pods()
	for uid, known := range r.agents {
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == uid }) {
			known.tracks.endAll()
			delete(r.agents, uid)
		}
	}
	var reading errgroup.Group
	reading.SetLimit(logsAtOnce)
	for _, pod := range pods {
		known := r.agents[pod.UID]
		if known == nil {
			known = &agent{tracks: newTracks(r.cluster.Timeline, r.soFar.Intervals), read: r.soFar.From.Add(r.skew - longestRound)}
			r.agents[pod.UID] = known
		}
		reading.Go(func() error { return r.readPod(ctx, pod, known) })
	}
	return reading.Wait()
}

func (r *agentReader) readPod(ctx context.Context, pod *corev1.Pod, known *agent) error {
	before := known.read
	for _, container := range pod.Status.ContainerStatuses {
		// The kubelet may have removed that log. Its time then stays unsampled.
		if container.RestartCount > known.restarts && r.readLog(ctx, pod, known, true) == nil {
			known.restarts = container.RestartCount
		}
	}
	err := r.readLog(ctx, pod, known, false)
	if err != nil || known.read.Equal(before) {
		known.tracks.endAll()
	}
	known.tracks.endBefore(known.read.Add(-r.skew))
	return err
}

func (r *agentReader) readLog(ctx context.Context, pod *corev1.Pod, known *agent, previous bool) error {
	options := &corev1.PodLogOptions{
		Previous:   previous,
		Timestamps: true,
		SinceTime:  &metav1.Time{Time: known.read},
		LimitBytes: new(int64(maxLogSize)),
	}
	log, err := r.core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
	if err != nil {
		return fmt.Errorf("read the log of %s: %w", snapshot.RefTo(pod), err)
	}
	for line := range strings.Lines(string(log)) {
		stamp, text, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if err == nil && at.After(known.read) && strings.HasSuffix(text, "\n") {
			r.take(known, pod.Spec.NodeName, at, strings.Fields(text))
		}
	}
	return nil
}

// take reads a line: "started", or one like "sampled 10.128.0.5 dns=up 10.129.0.7=down" at the end of each round.
func (r *agentReader) take(known *agent, node string, at time.Time, words []string) {
	switch {
	case slices.Equal(words, []string{"started"}):
		known.read, known.running = at, true
		return
	case len(words) < 2 || words[0] != "sampled":
		return
	}
	round := timeline.Interval{From: known.read.Add(-r.skew), To: at.Add(-r.skew)}
	continuous := known.running && at.Sub(known.read) <= longestRound
	known.read, known.running, known.answered = at, true, map[string]bool{}
	for _, word := range words[2:] {
		target, result, _ := strings.Cut(word, "=")
		link := timeline.Link{Node: node, From: words[1]}
		round.Object = timeline.Backend(timeline.DNS)
		if _, err := netip.ParseAddr(target); err == nil {
			link.To, round.Object = target, timeline.Backend(timeline.PodNetwork)
		} else if target != timeline.DNS {
			continue
		}
		known.answered[link.To] = result == "up"
		if !continuous || !slices.Contains(r.recorded, round.Object.Name) {
			continue
		}
		round.Kind, round.Detail = timeline.Sampled, link.Detail()
		known.tracks.extend(round)
		if result != "up" {
			round.Kind = timeline.Unanswered
			known.tracks.extend(round)
		}
	}
}

// works says why the agents' last rounds do not show a backend to be up, or gives nil.
func (r *agentReader) works(backend string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	sampled := false
	for _, pod := range r.pods() {
		known := r.agents[pod.UID]
		if known == nil {
			continue
		}
		for peer, up := range known.answered {
			switch {
			case (peer == "") != (backend == timeline.DNS):
			case up:
				sampled = true
			case peer == "":
				return fmt.Errorf("the agent on %s resolved no name", pod.Spec.NodeName)
			default:
				return fmt.Errorf("the agent on %s could not reach %s", pod.Spec.NodeName, peer)
			}
		}
	}
	if !sampled {
		return errors.New("no agent has logged a sample of it")
	}
	return nil
}

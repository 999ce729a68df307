// Package scripted is a cluster in memory for the tests of the runner and the drivers. It speaks the
// Kubernetes API to real clients, and a test's script plays its controllers. It has no sockets, so under
// testing/synctest an upgrade of hours takes a moment, at the limits that a real cluster gets.
package scripted

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const host = "http://scripted.invalid"

// Cluster is a clusters.Provider of itself. Set its exported fields before anything uses it.
type Cluster struct {
	// Pace is how long each step of a script takes.
	Pace time.Duration
	// Given is what Provide gives, apart from the Config and the Release.
	Given clusters.Cluster
	// Admit sees each object that a client creates, after the built-in controllers have. Its error refuses the object.
	Admit func(state sample.Cluster, created snapshot.Object) error
	// Handlers serve what the API server only hands on, such as logs and aggregated APIs.
	Handlers http.ServeMux

	// plain is true for Kubernetes without OpenShift's APIs.
	plain bool
	// ctx ends the scripts.
	ctx   context.Context
	mutex sync.Mutex
	state sample.Cluster
	// published is the JSON that watchers last saw of each object. An event's resource version is its place in history, from 1.
	published map[snapshot.Ref][]byte
	history   []event
	// changed closes at each event and each fault.
	changed chan struct{}
	faults  Faults
	// drops counts the calls of DropConnections.
	drops int
	// forgotten is how many events a new watch can no longer get.
	forgotten int
	writes    []string
}

// Faults are ways in which the API server lets a client down.
type Faults struct {
	// Unreachable refuses every connection, and breaks the watches.
	Unreachable bool
	// Forbidden names the kinds for which every request gets a 403.
	Forbidden []string
	// Starting fails /readyz, as an API server does that has not yet read its roles.
	Starting bool
	// ServicesDown fails what is sent through the Service proxy.
	ServicesDown bool
	// LosesAnswerTo names an object whose next change is carried out, and then gets no answer.
	LosesAnswerTo snapshot.Ref
}

type event struct {
	ref    snapshot.Ref
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// New serves a state until ctx ends.
func New(ctx context.Context, state sample.Cluster) *Cluster {
	c := &Cluster{Pace: time.Minute, ctx: ctx, state: state, published: map[snapshot.Ref][]byte{}, changed: make(chan struct{})}
	c.plain = state.Snapshot().Version() == nil
	c.Edit(addSystemNamespaces)
	return c
}

// Name implements clusters.Provider.
func (*Cluster) Name() string { return "scripted" }

// Check implements clusters.Provider.
func (*Cluster) Check(*scenario.Scenario) error { return nil }

// Config gives client settings that reach the cluster.
func (c *Cluster) Config() (*rest.Config, error) {
	return &rest.Config{
		Host:          host,
		QPS:           -1,
		ContentConfig: rest.ContentConfig{ContentType: "application/json"},
		WrapTransport: func(http.RoundTripper) http.RoundTripper { return handled{server{c}} },
	}, nil
}

// Provide implements clusters.Provider.
func (c *Cluster) Provide(context.Context, *scenario.Scenario, string, func(string)) (*clusters.Cluster, error) {
	provided := c.Given
	provided.Release = func(context.Context, bool) error { return nil }
	config, err := c.Config()
	provided.Config = config
	return &provided, err
}

// Edit changes the objects, and tells the watchers. It also suits reading them.
func (c *Cluster) Edit(change func(state sample.Cluster)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change(c.state)
	c.publishAll()
}

// Break replaces the faults.
func (c *Cluster) Break(faults Faults) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.faults = faults
	c.wake()
}

// DropConnections makes the open watches silent for ever, as a NAT does that has forgotten them. New ones work.
func (c *Cluster) DropConnections() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.drops++
}

// Forget has a watch from before now refused, as an API server does that has restarted.
func (c *Cluster) Forget() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.forgotten = len(c.history)
}

// Writes lists what clients have changed, in order, like "PATCH ClusterVersion/version".
func (c *Cluster) Writes() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.writes)
}

// Await returns once a condition holds. Like Sleep, it is for a script's goroutine, which it ends with the cluster.
func (c *Cluster) Await(holds func(state sample.Cluster) bool) {
	for {
		c.mutex.Lock()
		done, changed := holds(c.state), c.changed
		c.mutex.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-c.ctx.Done():
			runtime.Goexit()
		}
	}
}

// Sleep lets time pass in a script.
func (c *Cluster) Sleep(span time.Duration) {
	select {
	case <-time.After(span):
	case <-c.ctx.Done():
		runtime.Goexit()
	}
}

// Step makes a change once the Pace has passed.
func (c *Cluster) Step(change func(state sample.Cluster)) {
	c.Sleep(c.Pace)
	c.Edit(change)
}

// JustNow is the age to give package sample for something that happens at this instant.
func JustNow() time.Duration { return time.Until(sample.Now()) }

func (c *Cluster) wake() {
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Cluster) publishAll() {
	for ref := range c.state {
		c.publish(ref)
	}
	for ref := range c.published {
		if c.state[ref] == nil {
			c.publish(ref)
		}
	}
}

// publish makes an event if an object differs from what watchers last saw.
func (c *Cluster) publish(ref snapshot.Ref) {
	object, last := c.state[ref], c.published[ref]
	revision := strconv.Itoa(len(c.history) + 1)
	next := event{ref: ref, Type: watch.Modified}
	switch {
	case object == nil:
		object, next.Type = kindNamed(ref.Kind).decode(last), watch.Deleted
	case last == nil:
		next.Type = watch.Added
	case bytes.Equal(encode(object), last):
		return
	}
	object.GetObjectKind().SetGroupVersionKind(kindNamed(ref.Kind).GroupVersionKind)
	object.SetUID(cmp.Or(object.GetUID(), types.UID("uid-"+revision)))
	object.SetResourceVersion(revision)
	next.Object = encode(object)
	c.published[ref] = next.Object
	if next.Type == watch.Deleted {
		delete(c.published, ref)
	}
	c.history = append(c.history, next)
	c.wake()
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}

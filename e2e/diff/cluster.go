package diff

import (
	"slices"
	"strconv"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Cluster is what is compared of one cluster. It holds no secrets, and knows which objects it may be missing.
type Cluster struct {
	source string
	// read is when a live cluster was read. It is zero for a capture.
	read time.Time

	// mutex guards the rest while the cluster is being read.
	mutex   sync.Mutex
	objects map[Object]*unstructured.Unstructured
	// exhaustive is true if every kind was listed, apart from those in the gaps. Otherwise only those in listed were.
	exhaustive bool
	listed     sets.Set[listing]
	gaps       []gap
	// retyped is true if a tool has passed the objects through Go types, which add and drop fields that are false or 0.
	retyped bool
	notes   []string
}

// listing stands for all the objects of a kind in one namespace, or in none.
type listing struct {
	kind      schema.GroupKind
	namespace string
}

// gap is something that could not be read: a kind, a whole group if Kind is empty, or a capture's file.
type gap struct {
	Group   string `json:"group,omitempty"`
	Kind    string `json:"kind,omitempty"`
	What    string `json:"what"`
	Problem string `json:"problem"`
}

func newCluster(source string) *Cluster {
	return &Cluster{source: source, objects: map[Object]*unstructured.Unstructured{}, listed: sets.New[listing]()}
}

func (o Object) kind() schema.GroupKind { return schema.GroupKind{Group: o.Group, Kind: o.Kind} }

func nameOf(object *unstructured.Unstructured) Object {
	return Object{Group: object.GroupVersionKind().Group, Ref: snapshot.RefTo(object)}
}

// add takes an object if it is one that is compared. Of two copies it keeps the newer.
func (c *Cluster) add(object *unstructured.Unstructured) error {
	if !inScope(object) {
		return nil
	}
	object, err := trimmed(object)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	name := nameOf(object)
	if c.objects[name] == nil || newer(object, c.objects[name]) {
		c.objects[name] = object
	}
	return nil
}

func newer(object, other *unstructured.Unstructured) bool {
	// A copy with no resource version counts as the oldest.
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	otherVersion, _ := strconv.ParseUint(other.GetResourceVersion(), 10, 64)
	return version > otherVersion
}

func (c *Cluster) addGap(missed gap) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.gaps = append(c.gaps, missed)
}

// wouldHold reports whether an object would have been read, had the cluster had it.
func (c *Cluster) wouldHold(object Object) bool {
	if c.exhaustive {
		return !slices.ContainsFunc(c.gaps, func(missed gap) bool {
			return missed.Group == object.Group && (missed.Kind == "" || missed.Kind == object.Kind)
		})
	}
	if c.listed.Has(listing{object.kind(), object.Namespace}) {
		return true
	}
	namespacesKnown := c.listed.Has(listing{kind: schema.GroupKind{Kind: "Namespace"}})
	return namespacesKnown && lastingNamespace(object.Namespace) && c.fields("", "Namespace", object.Namespace) == nil
}

// fields gives those of a cluster-scoped object, or nil.
func (c *Cluster) fields(group, kind, name string) map[string]any {
	object := c.objects[Object{Group: group, Ref: snapshot.Ref{Kind: kind, Name: name}}]
	if object == nil {
		return nil
	}
	return object.Object
}

// releases gives the cluster's version, and then those that it had before. Plain Kubernetes goes by its control plane's kubelets.
func (c *Cluster) releases() []string {
	version := c.fields(configv1.GroupName, "ClusterVersion", platform.VersionName)
	if version == nil {
		return []string{text(c.nodeGroups()[controlPlane], "nodeInfo", "kubeletVersion")}
	}
	releases := []string{text(version, "status", "desired", "version")}
	for _, update := range entries(version, "status", "history") {
		releases = append(releases, text(update, "version"))
	}
	return releases
}

func (c *Cluster) side() Side {
	releases := c.releases()
	side := Side{Source: c.source, Version: releases[0]}
	if len(releases) > 1 {
		side.Installed = releases[len(releases)-1]
	}
	return side
}

package snapshot

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/health"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// customPeriod is how often operators' own objects are listed. There can be a hundred kinds, too many to watch.
const customPeriod = 30 * time.Second

// customScopes gives, for each kind to list, the namespaces to list it in. The namespace "" stands for all.
type customScopes map[schema.GroupKind][]string

func (c customScopes) add(kind schema.GroupKind, namespace string) {
	switch {
	case namespace == "":
		c[kind] = []string{""}
	case !slices.Contains(c[kind], "") && !slices.Contains(c[kind], namespace):
		c[kind] = append(c[kind], namespace)
	}
}

// customScopesOf looks for an operator's objects beside it, and for what owns a workload or a PDB.
// Those elsewhere are its users', such as VMs, and can be many thousands.
func customScopesOf(cluster *Snapshot) customScopes {
	scopes := customScopes{}
	for _, kind := range slices.Concat(health.ShippedKinds(), ruleKinds(cluster.rules)) {
		scopes.add(kind, "")
	}
	for _, csv := range All[*olmv1alpha1.ClusterServiceVersion](cluster) {
		for _, owned := range csv.Spec.CustomResourceDefinitions.Owned {
			scopes.add(schema.GroupKind{Group: schema.ParseGroupResource(owned.Name).Group, Kind: owned.Kind}, csv.Namespace)
		}
	}
	owned := cluster.Workloads()
	for _, budget := range All[*policyv1.PodDisruptionBudget](cluster) {
		owned = append(owned, budget)
	}
	for _, object := range owned {
		for _, owner := range object.GetOwnerReferences() {
			scopes.add(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), object.GetNamespace())
		}
	}
	if slices.ContainsFunc(All[*corev1.Pod](cluster), func(pod *corev1.Pod) bool { return longUnready(pod, cluster.Time()) }) {
		scopes.add(schema.GroupKind{Group: platform.ConnectivityCheckGroup, Kind: platform.ConnectivityCheckKind}, "")
	}
	return scopes
}

func longUnready(pod *corev1.Pod, now time.Time) bool {
	ready := platform.PodCondition(pod, "Ready")
	return pod.Status.Phase == corev1.PodRunning && ready.False() && now.Sub(ready.Since) > platform.ProgressDeadline/2
}

// servedVersions goes by the APIService that the API server registers for each, so a kind that is not there costs no request.
func servedVersions(cluster *Snapshot, group string) (versions []string) {
	for _, api := range slices.Backward(All[*apiregistrationv1.APIService](cluster)) {
		if api.Spec.Group == group {
			versions = append(versions, api.Spec.Version)
		}
	}
	return versions
}

// readCustom lists the kinds that the snapshot has no watch of. A kind that fails for now has a nil table.
func (a *api) readCustom(ctx context.Context, cluster *Snapshot, watched func(kind string) bool) map[string]*table {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	var mutex sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(readersAtOnce)
	tables := map[string]*table{}
	for wanted, namespaces := range customScopesOf(cluster) {
		if watched(wanted.Kind) {
			continue
		}
		readers.Go(func() error {
			read, served := a.readKind(ctx, cluster, wanted, namespaces)
			mutex.Lock()
			defer mutex.Unlock()
			if served {
				tables[wanted.Kind] = joined(tables[wanted.Kind], read)
			}
			return nil
		})
	}
	_ = readers.Wait() // no reader fails
	return tables
}

// joined makes one table of the kinds of two API groups that have the same name. Either may be nil.
func joined(a, b *table) *table {
	if a == nil || !a.coverage.Seen() {
		return b
	}
	objects := map[Ref]Object{}
	for _, t := range []*table{a, b} {
		for i := 0; t != nil && i < len(t.objects); i++ {
			objects[RefTo(t.objects[i])] = t.objects[i]
		}
	}
	return newTable(Partial, objects)
}

func (a *api) readKind(ctx context.Context, cluster *Snapshot, wanted schema.GroupKind, namespaces []string) (read *table, served bool) {
	for _, version := range servedVersions(cluster, wanted.Group) {
		k := listedKind(wanted.WithVersion(version), cluster.rules)
		if k == nil {
			return nil, false
		}
		resource, err := a.discover(ctx, k)
		if coverage, _ := unreadable(err); coverage == NotServed {
			continue
		}
		if err != nil {
			return nil, true
		}
		k.resource = resource.Name
		if !resource.Namespaced {
			namespaces = []string{""}
		}
		var parts []*kind
		for _, namespace := range namespaces {
			part := *k
			part.namespace = namespace
			parts = append(parts, &part)
		}
		if read = a.readOnDemand(ctx, parts...); read.coverage == NotCaptured {
			return nil, true
		}
		return read, true
	}
	return nil, false
}

// listedKind is customKind, and also gives those of hopcheck's own that it does not watch, where a rule is about them.
func listedKind(stated schema.GroupVersionKind, set *rules.Set) *kind {
	known := kindNamed(stated.Kind)
	if known == nil || known.untyped() || !known.onDemand || known.group != stated.Group {
		return customKind(stated, set)
	}
	listed := *known
	listed.resource = ""
	listed.rules = set
	return &listed
}

// WithRules gives a snapshot that Read made, with all that a user's rules are about.
func (s *Snapshot) WithRules(ctx context.Context, config *rest.Config, set *rules.Set) (*Snapshot, error) {
	if set == nil {
		return s, nil
	}
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	extended := *s
	extended.rules = set
	extended.tables = maps.Clone(s.tables)
	extended.addCustom(client.readCustom(ctx, &extended, isWatched))
	return &extended, ctx.Err()
}

func isWatched(kind string) bool {
	k := kindNamed(kind)
	return k != nil && !k.onDemand
}

func (s *Snapshot) addCustom(tables map[string]*table) {
	for name, t := range tables {
		if t == nil {
			t = newTable(NotCaptured, nil)
		}
		s.tables[name] = t
	}
}

// UseRules makes later snapshots hold all that a user's rules, which may be nil, are about.
func (l *Live) UseRules(ctx context.Context, set *rules.Set) {
	if set == nil {
		return
	}
	l.mutex.Lock()
	l.rules = set
	l.latest = nil
	l.mutex.Unlock()
	l.refreshCustom(ctx)
}

func (l *Live) followCustom(ctx context.Context) {
	for {
		period := customPeriod
		if cluster := l.Snapshot(); cluster.Stale() != nil || cluster.Simulated() {
			period = time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
		l.refreshCustom(ctx)
	}
}

// refreshCustom keeps what it had of a kind that fails for now, as one does while its conversion webhook moves.
func (l *Live) refreshCustom(ctx context.Context) {
	l.listing.Lock()
	defer l.listing.Unlock()
	cluster := l.Snapshot()
	if cluster.Stale() != nil || !l.judges {
		return
	}
	tables := l.api.readCustom(ctx, cluster, l.watches)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for name, t := range tables {
		old := l.custom[name]
		if t == nil || (old != nil && old.coverage == t.coverage && slices.EqualFunc(old.objects, t.objects, sameRevision)) {
			tables[name] = old
		}
	}
	if !maps.Equal(tables, l.custom) {
		l.custom = tables
		l.announceChange()
	}
}

func (l *Live) watches(name string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.ContainsFunc(l.kinds, func(k *kind) bool { return k.name == name })
}

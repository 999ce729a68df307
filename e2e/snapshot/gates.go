package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// gatesPeriod is how often a live cluster's admin gates are read, while they may be what holds it.
const gatesPeriod = 2 * time.Second

// WithGates gives the snapshot with what only a preflight reads: the admin gates and their acks,
// the use of APIs that are to be removed, and quotas and limit ranges. What cannot be read stays unknown.
func (s *Snapshot) WithGates(ctx context.Context, config *rest.Config) (*Snapshot, error) {
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	more := *s
	more.tables = maps.Clone(s.tables)
	more.tables["ConfigMap"] = client.readGates(ctx)
	if s.rules != nil && more.tables["ConfigMap"].coverage.Seen() {
		more.tables["ConfigMap"] = joined(s.tables["ConfigMap"], more.tables["ConfigMap"])
	}
	for _, name := range []string{"APIRequestCount", "ResourceQuota", "LimitRange"} {
		more.tables[name] = client.readOnDemand(ctx, kindNamed(name))
	}
	return &more, ctx.Err()
}

func (a *api) readGates(ctx context.Context) *table {
	gates, acks := *kindNamed("ConfigMap"), *kindNamed("ConfigMap")
	gates.namespace = platform.GatesNamespace
	gates.fieldSelector = "metadata.name=" + platform.GatesName
	acks.namespace = platform.AcksNamespace
	acks.fieldSelector = "metadata.name=" + platform.AcksName
	return a.readOnDemand(ctx, &gates, &acks)
}

// readOnDemand makes one table of several lists of a kind.
func (a *api) readOnDemand(ctx context.Context, parts ...*kind) *table {
	coverage, objects := Partial, map[Ref]Object{}
	for _, k := range parts {
		all, err := a.list(ctx, k)
		maps.Copy(objects, all.objects)
		if err != nil {
			coverage, _ = unreadable(err)
			coverage = cmp.Or(coverage, NotCaptured)
		}
	}
	return newTable(coverage, objects)
}

// hiddenGates gives the admin gates of a cluster whose conditions would not name one. It gives nil for
// any other cluster, and if they cannot be read.
func (a *api) hiddenGates(ctx context.Context, cluster *Snapshot) *table {
	if !platform.MayHideAdminGate(cluster.Version()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, detailsTimeout)
	defer cancel()
	if gates := a.readGates(ctx); gates.coverage.Seen() {
		return gates
	}
	return nil
}

// followGates keeps the hidden gates in the snapshots. It lists them, since the roles that users have allow no watch of them.
func (l *Live) followGates(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gatesPeriod):
		}
		l.setGates(l.api.hiddenGates(ctx, l.Snapshot()))
	}
}

func (l *Live) setGates(gates *table) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if gates == l.gates || (gates != nil && l.gates != nil && slices.EqualFunc(l.gates.objects, gates.objects, sameRevision)) {
		return
	}
	l.gates = gates
	l.announceChange()
}

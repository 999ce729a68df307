package snapshot

import (
	"context"
	"maps"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// WithGates gives the snapshot with what only a preflight reads: the admin gates and their acks,
// and the use of APIs that are to be removed. What cannot be read stays unknown.
func (s *Snapshot) WithGates(ctx context.Context, config *rest.Config) (*Snapshot, error) {
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	gates, acks := *kindNamed("ConfigMap"), *kindNamed("ConfigMap")
	gates.namespace, gates.fieldSelector = platform.GatesNamespace, "metadata.name="+platform.GatesName
	acks.namespace, acks.fieldSelector = platform.AcksNamespace, "metadata.name="+platform.AcksName
	more := *s
	more.tables = maps.Clone(s.tables)
	for _, parts := range [][]*kind{{&gates, &acks}, {kindNamed("APIRequestCount")}} {
		coverage, objects := Partial, map[Ref]Object{}
		for _, k := range parts {
			all, err := client.list(ctx, k)
			if maps.Copy(objects, all.objects); err != nil {
				if coverage, _ = unreadable(err); coverage == "" {
					coverage = NotCaptured
				}
			}
		}
		more.tables[parts[0].name] = newTable(coverage, objects)
	}
	return &more, ctx.Err()
}

package snapshot

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
)

// Read lists a cluster once.
func Read(ctx context.Context, config *rest.Config) (*Snapshot, error) {
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	kinds := watchedKinds()
	tables := make([]*table, len(kinds))
	group, listing := errgroup.WithContext(ctx)
	for i, k := range kinds {
		group.Go(func() error {
			all, err := client.list(listing, k)
			coverage, isUnreadable := unreadable(err)
			switch {
			case err == nil:
				tables[i] = newTable(Complete, all.objects)
			case isUnreadable:
				tables[i] = newTable(coverage, nil)
			case k.optional:
				tables[i] = newTable(NotCaptured, nil)
			default:
				return fmt.Errorf("list %s: %w", k.resource, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s := &Snapshot{at: client.now(), tables: map[string]*table{}, links: &links{}, origin: fromCluster}
	for i, k := range kinds {
		s.tables[k.name] = tables[i]
	}
	s.addCustom(client.readCustom(ctx, s, isWatched))
	if gates := client.hiddenGates(ctx, s); gates != nil {
		s.tables["ConfigMap"] = gates
	}
	return s, nil
}

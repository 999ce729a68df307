package apicall

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// NotServed is the error for a kind that the cluster does not have.
type NotServed struct {
	Kind   schema.GroupVersionKind
	advice string
}

func (e *NotServed) Error() string {
	return fmt.Sprintf("the cluster does not serve kind %s in %s; %s", e.Kind.Kind, e.Kind.GroupVersion(), e.advice)
}

// Mapping says where a kind is served, or gives a *NotServed. It waits through an outage of up to limit.
func (c Client) Mapping(ctx context.Context, limit time.Duration, kind schema.GroupVersionKind) (mapping *meta.RESTMapping, err error) {
	err = RetryThroughOutage(ctx, limit, func(context.Context) (err error) {
		mapping, err = c.Once.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if meta.IsNoMatchError(err) {
			return nil
		}
		return err
	})
	if err == nil && mapping == nil {
		return nil, &NotServed{Kind: kind, advice: c.adviseOn(kind)}
	}
	return mapping, err
}

// adviseOn looks among the kinds that are served for the one that was meant.
func (c Client) adviseOn(wanted schema.GroupVersionKind) string {
	const general = "check both in `oc api-resources`, or install its CRD first"
	client, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return general
	}
	_, lists, _ := client.ServerGroupsAndResources() // a group that does not answer only costs a suggestion
	var versions, neighbours []string
	for _, list := range lists {
		for _, resource := range list.APIResources {
			switch {
			case strings.Contains(resource.Name, "/"):
			case resource.Kind == wanted.Kind:
				versions = append(versions, list.GroupVersion)
			case list.GroupVersion == wanted.GroupVersion().String():
				neighbours = append(neighbours, resource.Kind)
			}
		}
	}
	slices.Sort(versions)
	slices.Sort(neighbours)
	switch {
	case len(versions) > 0:
		return "it has that kind in " + strings.Join(versions, " and ")
	case len(neighbours) > 0:
		return usage.Suggest(wanted.Kind, neighbours)
	}
	return general
}

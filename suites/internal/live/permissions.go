package live

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

// need is a permission, and what the run needs it for.
type need struct {
	change.Permission
	purpose string
	// optional is true if the run would go on without it.
	optional bool
}

func needsOf(purpose string, optional bool, permissions ...change.Permission) (needs []need) {
	for _, permission := range permissions {
		needs = append(needs, need{Permission: permission, purpose: purpose, optional: optional})
	}
	return needs
}

// missingPermissions asks the API servers about each need once. A review is only answered, and not stored.
func (c *Cluster) missingPermissions(ctx context.Context, needs []need) ([]report.MissingPermission, error) {
	management, err := apicall.New(c.provided.Config)
	if err != nil {
		return nil, err
	}
	missing := []report.MissingPermission{}
	asked := map[change.Permission]bool{}
	for _, need := range needs {
		if asked[need.Permission] {
			continue
		}
		asked[need.Permission] = true
		client := c.Client
		if need.OnManagement {
			client = management
		}
		review := reviewOf(need.Permission)
		if err := client.Create(ctx, review, ""); err != nil {
			return nil, fmt.Errorf("ask for the permission to %s %s: %w", need.Verb, need.Resource, err)
		}
		if !review.Status.Allowed {
			missing = append(missing, need.missing())
		}
	}
	return missing, nil
}

func reviewOf(permission change.Permission) *authorizationv1.SelfSubjectAccessReview {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb:        permission.Verb,
		Group:       permission.Resource.Group,
		Resource:    permission.Resource.Resource,
		Subresource: permission.Subresource,
		Namespace:   permission.Namespace,
		Name:        permission.Name,
	}
	return review
}

func (n need) missing() report.MissingPermission {
	return report.MissingPermission{
		Verb:         n.Verb,
		Resource:     strings.TrimSuffix(n.Resource.String()+"/"+n.Subresource, "/"),
		Namespace:    n.Namespace,
		Name:         n.Name,
		OnManagement: n.OnManagement,
		Purpose:      n.purpose,
		Optional:     n.optional,
	}
}

// Package change describes what a run would do to a cluster, for a dry run to list.
package change

import "k8s.io/apimachinery/pkg/runtime/schema"

// Change is one request that changes a cluster, or one run of a program that does.
type Change struct {
	// Description is an instruction that stands alone, such as "create Subscription demo/widget on channel stable".
	Description string
	// Needs are the permissions that it takes. A program with credentials of its own needs none.
	Needs []Permission
	// ReadOnly is true for a read, which is not listed, and is here only for what it needs.
	ReadOnly bool
}

// Permission is the right to make one kind of request.
type Permission struct {
	Verb        string
	Resource    schema.GroupResource
	Subresource string
	// Namespace is empty for all namespaces, or for a cluster-scoped resource.
	Namespace string
	// Name is empty for any object. RBAC can limit "create" by name only for a subresource.
	Name string
	// OnManagement is true for a request to a hosted cluster's management cluster.
	OnManagement bool
}

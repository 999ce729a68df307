package workload

import (
	"cmp"
	"context"
	"fmt"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubewait "k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// nobody is the user and the group of the pods where the cluster assigns none.
	nobody = 65534

	namespaceLimit = time.Minute
	namespacePause = 100 * time.Millisecond
)

// awaitNamespace waits for what controllers add to a new namespace, and without which its pods are refused: the default
// ServiceAccount and, under SCC admission, a range of UIDs. If they do not come, the refusal will say so.
//
// The pods then name the range's first user and group, as restricted-v2 would for them. An SCC that allows any user
// assigns none, and if a cluster prefers such a one, the image's root could not start under runAsNonRoot.
func (s *Set) awaitNamespace(ctx context.Context, progress func(string)) error {
	constrained, err := s.client.Serves(ctx, securityv1.GroupVersion.WithKind("SecurityContextConstraints"))
	if err != nil {
		return err
	}
	awaited := "the default ServiceAccount"
	if constrained {
		awaited += " and the UID range"
	}
	defer wait.Announce(progress, namespaceLimit, awaited+" of namespace "+s.Namespace)()
	_ = kubewait.PollUntilContextTimeout(ctx, namespacePause, namespaceLimit, true, func(ctx context.Context) (bool, error) {
		return (!constrained || s.readRange(ctx)) && s.hasAccount(ctx), nil
	})
	return ctx.Err()
}

// hasAccount is true for a user who may not look, too. The workloads' controllers try again by themselves.
func (s *Set) hasAccount(ctx context.Context) bool {
	err := s.client.Once.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: "default"}, &corev1.ServiceAccount{})
	return err == nil || apierrors.IsForbidden(err)
}

// readRange reports whether the namespace has its range yet.
func (s *Set) readRange(ctx context.Context) bool {
	namespace := &corev1.Namespace{}
	if s.client.Once.Get(ctx, client.ObjectKey{Name: s.Namespace}, namespace) != nil {
		return false
	}
	users := namespace.Annotations[securityv1.UIDRangeAnnotation]
	s.User = firstID(users)
	s.Group = firstID(cmp.Or(namespace.Annotations[securityv1.SupplementalGroupsAnnotation], users))
	return metav1.HasAnnotation(namespace.ObjectMeta, securityv1.UIDRangeAnnotation)
}

// firstID reads blocks like "1000650000/10000" or "1000650000-1000659999". It gives 0 for anything else.
func firstID(blocks string) (first int64) {
	if _, err := fmt.Sscanf(blocks, "%d", &first); err != nil {
		return 0
	}
	return first
}

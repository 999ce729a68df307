package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// faults are a cluster's faults, and how far they are set up.
type faults struct {
	all []*fault
	// byRelease holds the mechanisms of each release that has been asked after.
	byRelease map[string]clusterspec.Mechanisms
	// target is the release image for which they are set up, unless there was a failure. Changed is when that last made objects.
	target  string
	failure error
	changed time.Time
	// rewritten holds the version at which each operator last made its rewrites.
	rewritten map[string]string
}

type fault struct {
	clusterspec.Fault
	name string
	// planted is true while its objects are in place. Created are those that were not there before.
	planted bool
	created []*unstructured.Unstructured
}

func (f *faults) haveManifests() bool {
	return slices.ContainsFunc(f.all, func(one *fault) bool { return one.Since == "" && len(one.Objects) > 0 })
}

// settling holds a hop back until the controllers, which read admin gates only now and then, have seen its faults' objects.
func (f *faults) settling() bool { return time.Since(f.changed) < 2*gateLag }

func (s *Simulator) loadFaults() error {
	s.faults = faults{byRelease: map[string]clusterspec.Mechanisms{}, rewritten: map[string]string{}}
	for _, name := range s.spec.Faults {
		loaded, err := s.spec.LoadFault(name)
		if err != nil {
			return err
		}
		s.faults.all = append(s.faults.all, &fault{Fault: loaded, name: name})
	}
	installed, _ := release.Parse(s.spec.Version) // install reports one that is none
	s.mechanisms = s.mechanismsOf(installed)
	return nil
}

// isIn reports whether a release has a fault. The installed one was reached by no hop, so it has none with a "since".
func (s *Simulator) isIn(version release.Version, f *fault) bool {
	return f.Since == "" || (version.String() != s.spec.Version && f.ActsOn(version))
}

// mechanismsOf gives those of a release's programs. In mid-hop some programs are still the last release's.
func (s *Simulator) mechanismsOf(version release.Version) clusterspec.Mechanisms {
	mechanisms, known := s.faults.byRelease[version.String()]
	if known {
		return mechanisms
	}
	for _, f := range s.faults.all {
		if s.isIn(version, f) {
			mechanisms.Add(f.Mechanisms)
		}
	}
	s.faults.byRelease[version.String()] = mechanisms
	return mechanisms
}

// setUpFaults plants the faults that act from the start. It tries the others' objects, so that a mistake in one shows now.
func (s *Simulator) setUpFaults(ctx context.Context) error {
	for _, f := range s.faults.all {
		setUp := s.plant
		if f.Since != "" {
			setUp = s.tryObjects
		}
		if err := setUp(ctx, f); err != nil {
			return fmt.Errorf("set up fault %s: %w", f.name, err)
		}
	}
	return nil
}

func definesKinds(f *fault) bool {
	return slices.ContainsFunc(f.Objects, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == "CustomResourceDefinition"
	})
}

// tryObjects lets pass what an earlier object, or an operator that is installed later, may put right.
func (s *Simulator) tryObjects(ctx context.Context, f *fault) error {
	for _, object := range f.Objects {
		err := s.Client.Create(ctx, s.inNamespace(object), client.DryRunAll)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return fmt.Errorf("%s: %w", snapshot.RefTo(object), err)
		}
	}
	return nil
}

// inNamespace gives a copy of an object, in the default namespace if it needs one and names none.
func (s *Simulator) inNamespace(object *unstructured.Unstructured) *unstructured.Unstructured {
	placed := object.DeepCopy()
	if namespaced, _ := s.Client.IsObjectNamespaced(object); namespaced { // a write reports an unknown kind
		placed.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	}
	return placed
}

func (s *Simulator) plant(ctx context.Context, f *fault) error {
	// A kind is served a moment after it is defined.
	untilServed := wait.Backoff{Steps: 100, Duration: maxPause}
	for _, object := range f.Objects {
		err := retry.OnError(untilServed, func(err error) bool { return meta.IsNoMatchError(err) && definesKinds(f) }, func() error {
			placed := s.inNamespace(object)
			created, err := s.Upsert(ctx, placed)
			if created {
				f.created = append(f.created, placed)
			}
			return err
		})
		if err != nil {
			return err
		}
		if object.GetKind() == "PodDisruptionBudget" {
			s.awaitWorkloads(ctx) // a later fault may keep its pods from starting
		}
	}
	f.planted = true
	return nil
}

func (s *Simulator) uproot(ctx context.Context, f *fault) error {
	for _, object := range slices.Backward(f.created) {
		if err := s.Remove(ctx, object); err != nil {
			return err
		}
	}
	f.planted = false
	f.created = nil
	return nil
}

// askedFor gives the release image that the cluster has been told to go to, whether or not it has agreed.
func (s *Simulator) askedFor() string {
	if s.management == nil {
		request, _ := platform.Requested(s.Cluster.Version())
		return cmp.Or(request.Image, s.cvo.loaded.Image)
	}
	if hosted := snapshot.Get[*hyperv1.HostedCluster](s.management.Cluster, platform.HostedNamespace, s.spec.Name); hosted != nil {
		return hosted.Spec.Release.Image
	}
	return s.cvo.loaded.Image
}

// runFaults brings in, or takes out, the faults with a "since" when a hop is asked for. Until it has, the hop is refused.
func (s *Simulator) runFaults(ctx context.Context) []error {
	image := s.askedFor()
	if image == s.faults.target && s.faults.failure == nil {
		return nil
	}
	s.faults.target = image
	version, _ := s.spec.VersionOf(image)
	target, err := release.Parse(version)
	if err != nil {
		return nil // an image that does not exist is refused anyway
	}
	s.faults.failure = nil
	lacked := s.mechanisms.AttacherRoleLacks
	s.mechanisms = s.mechanismsOf(target)
	for _, object := range s.storageObjects() {
		if object.GetName() == attacherRole && lacked != s.mechanisms.AttacherRoleLacks {
			s.faults.failure = errors.Join(s.faults.failure, s.Put(ctx, object))
		}
	}
	for _, f := range s.faults.all {
		due := s.isIn(target, f)
		if f.Since == "" || len(f.Objects) == 0 || due == f.planted {
			continue
		}
		change := s.uproot
		if due {
			change = s.plant
		}
		if err := change(ctx, f); err != nil {
			s.faults.failure = errors.Join(s.faults.failure, fmt.Errorf("set up fault %s: %w", f.name, err))
		} else {
			s.faults.changed = time.Now()
		}
	}
	return []error{s.faults.failure}
}

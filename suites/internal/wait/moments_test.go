package wait

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// moment is the cluster after one line of a recording.
type moment struct {
	Line    int
	Time    time.Time
	Objects []snapshot.Object
}

// Snapshot gives the recorded objects, with others that the recording did not watch.
func (m moment) Snapshot(others ...snapshot.Object) *snapshot.Snapshot {
	return snapshot.New(m.Time, slices.Concat(others, m.Objects)...)
}

// momentsOf reads a recording of watch events.
func momentsOf(t testing.TB, name string) []moment {
	t.Helper()
	var moments []moment
	state := map[snapshot.Ref]snapshot.Object{}
	for _, event := range corpus.Events(t, name) {
		if object := decode(t, event.Object); object != nil && event.Type == "DELETED" {
			delete(state, snapshot.RefTo(object))
		} else if object != nil {
			state[snapshot.RefTo(object)] = object
		}
		moments = append(moments, moment{Line: len(moments) + 1, Time: event.Time, Objects: slices.Collect(maps.Values(state))})
	}
	return moments
}

func decode(t testing.TB, data []byte) snapshot.Object {
	t.Helper()
	var meta metav1.TypeMeta
	err := json.Unmarshal(data, &meta)
	object := map[string]snapshot.Object{
		"ClusterVersion": &configv1.ClusterVersion{}, "ClusterOperator": &configv1.ClusterOperator{},
		"Subscription": &olmv1alpha1.Subscription{}, "InstallPlan": &olmv1alpha1.InstallPlan{},
		"ClusterServiceVersion": &olmv1alpha1.ClusterServiceVersion{}, "CatalogSource": &olmv1alpha1.CatalogSource{},
		"Deployment": &appsv1.Deployment{}, "Pod": &corev1.Pod{},
	}[meta.Kind]
	if err == nil && object != nil {
		err = json.Unmarshal(data, object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

package snapshot

import (
	"fmt"
	"reflect"
	"sort"
)

// tableOf gives the table for a Go type, or nil if the snapshot has seen nothing of that kind.
// It panics for a type that the snapshot never holds, since an empty answer would pass for a fact.
func tableOf[T Object](s *Snapshot) *table {
	goType := reflect.TypeFor[T]().Elem()
	name := goType.Name()
	k, t := kindNamed(name), s.tables[name]
	sameNameOtherGroup := k != nil && k.goType != goType
	unknown := k == nil && t == nil && s.origin != fromCode
	notWatched := k != nil && k.onDemand && t == nil && s.origin == fromCluster
	if sameNameOtherGroup || unknown || notWatched {
		panic(fmt.Sprintf("this snapshot does not watch %s of %s; read it with a client, such as Hop.Client", name, goType.PkgPath()))
	}
	return t
}

// All gives the objects of one type, by namespace and name: All[*corev1.Node](s). The slice is shared.
//
// All, In and Get panic for a kind that snapshots do not watch, such as Secrets and ConfigMaps.
func All[T Object](s *Snapshot) []T {
	t := tableOf[T](s)
	if t == nil {
		return nil
	}
	t.typedOnce.Do(func() {
		typed := make([]T, 0, len(t.objects))
		for _, object := range t.objects {
			if value, ok := object.(T); ok {
				typed = append(typed, value)
			}
		}
		t.typed = typed
	})
	typed, _ := t.typed.([]T)
	return typed
}

// In gives the objects of one type in a namespace. The slice is shared.
func In[T Object](s *Snapshot, namespace string) []T {
	all := All[T](s)
	first := sort.Search(len(all), func(i int) bool { return all[i].GetNamespace() >= namespace })
	end := sort.Search(len(all), func(i int) bool { return all[i].GetNamespace() > namespace })
	return all[first:end:end]
}

// Get gives one object, or nil. Coverage tells whether nil means that it does not exist.
func Get[T Object](s *Snapshot, namespace, name string) T {
	object, _ := tableOf[T](s).find(namespace, name).(T)
	return object
}

package snapshot

import "context"

// liveKind is what a Live knows of one kind. The Live's mutex guards it.
type liveKind struct {
	coverage Coverage
	objects  map[Ref]Object
	// table is the last that was handed out, or nil. It lacks the changes to the touched objects.
	table   *table
	touched []Ref
	trouble error
	// version is the API version in which the kind is watched.
	version string
	// watches counts those that have been opened, and end ends the last.
	watches int
	end     context.CancelCauseFunc
}

// mostTouched is how many changes are made to a copy of a table. With more it is quicker to sort all objects again.
const mostTouched = 256

// set takes an object's new state, or removes it.
func (k *liveKind) set(object Object, exists bool) {
	ref := RefTo(object)
	if exists {
		k.objects[ref] = object
	} else {
		delete(k.objects, ref)
	}
	k.touched = append(k.touched, ref)
	if len(k.touched) > mostTouched {
		k.table, k.touched = nil, nil
	}
}

func (k *liveKind) currentTable() *table {
	switch {
	case k.table == nil:
		k.table = newTable(k.coverage, k.objects)
	case len(k.touched) > 0:
		k.table = k.table.updated(k.touched, k.objects)
	}
	k.touched = k.touched[:0]
	return k.table
}

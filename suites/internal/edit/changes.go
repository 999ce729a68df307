package edit

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/mask"
)

const changesKey = "changes"

// action is what was done to an object.
type action string

const (
	created action = "created"
	changed action = "changed"
	deleted action = "deleted"
)

// change is one that has not been put back. It holds no value, and so no secret.
type change struct {
	// ID is the key of its original in the memory.
	ID         string       `json:"id"`
	By         string       `json:"by"`
	Action     action       `json:"action"`
	APIVersion string       `json:"apiVersion"`
	Object     snapshot.Ref `json:"object"`
	// Obstacle says why it could not be put back in full.
	Obstacle string `json:"obstacle,omitempty"`
}

// original is what it takes to put a change back.
type original struct {
	Fields []field        `json:"fields,omitempty"`
	Object map[string]any `json:"object,omitempty"`
}

func (o original) mayHoldSecret(kind string) bool {
	if o.Object != nil {
		return mask.MayHoldSecret(o.Object)
	}
	// What is a secret depends on where in the object it stands.
	return slices.ContainsFunc(o.Fields, func(f field) bool {
		return slices.ContainsFunc([]any{f.Old, f.New}, func(value any) bool {
			part := &unstructured.Unstructured{Object: map[string]any{"kind": kind}}
			return f.set(part, value) != nil || mask.MayHoldSecret(part.Object)
		})
	})
}

// record stores the write's change, in place of what an earlier attempt has stored.
func (w *write) record(ctx context.Context, done action, was original) (err error) {
	if w.change.ID == "" {
		w.change.ID = "original " + rand.Text()
	}
	w.change.Action = done
	if was.mayHoldSecret(w.change.Object.Kind) {
		err = w.memory.PutPrivate(ctx, w.change.ID, was)
	} else {
		err = w.memory.Put(w.change.ID, was)
	}
	if err == nil {
		err = w.saveChange(w.change)
	}
	if err != nil {
		return finalError{err}
	}
	return nil
}

func (e *Editor) saveChange(c change) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if i := slices.IndexFunc(e.changes, func(known change) bool { return known.ID == c.ID }); i >= 0 {
		e.changes[i] = c
	} else {
		e.changes = append(e.changes, c)
	}
	return e.memory.Put(changesKey, e.changes)
}

func (e *Editor) drop(id string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.changes = slices.DeleteFunc(e.changes, func(known change) bool { return known.ID == id })
	// A change that stays in the file does no harm: whoever puts it back looks at the object first.
	_ = e.memory.Put(changesKey, e.changes)
}

func (e *Editor) list() []change {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Clone(e.changes)
}

// Outstanding describes the changes that have not been put back.
func (e *Editor) Outstanding() (lines []string) {
	for _, c := range e.list() {
		line := fmt.Sprintf("%s was %s by %s", c.Object, c.Action, c.By)
		if c.Obstacle != "" {
			line += "; " + c.Obstacle
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

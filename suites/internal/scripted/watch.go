package scripted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const bookmarkPeriod = time.Minute

// selection is the objects that a list or a watch asks for.
type selection struct {
	kind      kind
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func selectionOf(c call) (selection, error) {
	byLabel, labelErr := labels.Parse(c.URL.Query().Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(c.URL.Query().Get("fieldSelector"))
	return selection{c.kind, c.ref.Namespace, byLabel, byField}, errors.Join(labelErr, fieldErr)
}

func (s selection) has(ref snapshot.Ref, data []byte) bool {
	if ref.Kind != s.kind.Kind || (s.namespace != "" && ref.Namespace != s.namespace) {
		return false
	}
	var object unstructured.Unstructured
	utilruntime.Must(json.Unmarshal(data, &object))
	values := fields.Set{}
	for _, required := range s.fields.Requirements() {
		values[required.Field], _, _ = unstructured.NestedString(object.Object, strings.Split(required.Field, ".")...)
	}
	return s.labels.Matches(labels.Set(object.GetLabels())) && s.fields.Matches(values)
}

// watcher is the body of the answer to a watch.
type watcher struct {
	cluster   *Cluster
	ctx       context.Context
	selection selection
	// next is the first event of the history that has not been looked at.
	next   int
	unread bytes.Buffer
	// end is nil for a watch with no timeout, and drops is the cluster's count when the watch was opened.
	end   <-chan time.Time
	drops int
}

func (w *watcher) Read(into []byte) (int, error) {
	n, err := w.read(into)
	w.cluster.mutex.Lock()
	dropped := w.drops < w.cluster.drops
	w.cluster.mutex.Unlock()
	if dropped {
		<-w.ctx.Done()
		return 0, context.Cause(w.ctx)
	}
	return n, err
}

func (w *watcher) read(into []byte) (int, error) {
	bookmark := time.After(bookmarkPeriod)
	for w.unread.Len() == 0 {
		changed, err := w.catchUp()
		if err != nil {
			return 0, err
		}
		if w.unread.Len() > 0 {
			break
		}
		select {
		case <-changed:
		case <-w.ctx.Done():
			return 0, context.Cause(w.ctx)
		case <-w.end:
			return 0, io.EOF
		case <-bookmark:
			var mark metav1.PartialObjectMetadata
			mark.SetGroupVersionKind(w.selection.kind.GroupVersionKind)
			mark.ResourceVersion = strconv.Itoa(w.next)
			w.unread.Write(encode(event{Type: watch.Bookmark, Object: encode(mark)}))
		}
	}
	return w.unread.Read(into)
}

// catchUp takes in the events so far, and gives a channel that closes at the next.
func (w *watcher) catchUp() (<-chan struct{}, error) {
	c := w.cluster
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.faults.Unreachable {
		return nil, io.ErrUnexpectedEOF
	}
	for ; w.next < len(c.history); w.next++ {
		if next := c.history[w.next]; w.selection.has(next.ref, next.Object) {
			w.unread.Write(encode(next))
		}
	}
	return c.changed, nil
}

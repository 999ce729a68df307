package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const goneMessage = "was there before the hop, and is gone"

// check is an assertion that is ready to be judged.
type check struct {
	selection
	// text and assertion are zero for objects that must be absent.
	text      string
	assertion *expression.Assertion
	// old holds the objects from before the hop, if the assertion reads them.
	old []*unstructured.Unstructured
	// versions gives an input with the cluster's.
	versions func() expression.Input
}

func (r *Runner) checkOf(ctx context.Context, s step, given scenario.Assert) (c *check, err error) {
	c = &check{text: given.Expression, versions: r.versions}
	c.selection, err = r.selectionOf(ctx, given.Objects)
	if err != nil || given.Absent {
		return c, err
	}
	c.assertion, err = expression.CompileAssertion(given.Expression)
	if err == nil && c.assertion.ReadsOldSelf() {
		c.old, err = r.loadOldSelf(ctx, s)
	}
	return c, err
}

func (r *Runner) versions() expression.Input {
	cluster := r.Watcher.Snapshot()
	return expression.Input{Version: r.Target().Release(cluster).Version, OldVersion: r.From.Release(cluster).Version}
}

func (r *Runner) assert(ctx context.Context, s step, given scenario.Assert) error {
	c, err := r.checkOf(ctx, s, given)
	if err != nil {
		return err
	}
	objects, err := r.read(ctx, c.selection)
	if err != nil {
		return err
	}
	return c.judge(objects)
}

func (r *Runner) wait(ctx context.Context, s step, given scenario.Wait) error {
	limit := cmp.Or(given.Timeout, r.Timings.Accept)
	if s.phase == During {
		limit = cmp.Or(given.Timeout, r.Timings.Timeout)
	}
	try := func(ctx context.Context) error {
		err := r.assert(ctx, s, given.Assert)
		// A hop may bring a new kind.
		if _, notServed := errors.AsType[*apicall.NotServed](err); notServed && s.followsRequest() && !given.Absent {
			return failf(selection{Objects: given.Objects}.ref(), "%v", err)
		}
		return err
	}
	began := time.Now()
	defer wait.Announce(r.Progress, limit, fmt.Sprintf("%s, in step %s of %s", selection{Objects: given.Objects}.ref(), s, Label(r.Test)))()
	err := r.poll(ctx, limit, try)
	if err != nil && ctx.Err() != nil && s.phase == During {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.FinalCheckLimit)
		defer cancel()
		err = try(last)
	}
	if failed, hasFailed := errors.AsType[*failure](err); hasFailed {
		for i := range failed.Findings {
			failed.Findings[i].Message = fmt.Sprintf("after %s, %s", time.Since(began).Round(time.Second), failed.Findings[i].Message)
		}
	}
	return err
}

func (s step) followsRequest() bool { return s.phase == During || s.phase == After }

// judge gives a *failure, or nil, for all the objects that the step selects.
func (c *check) judge(objects []*unstructured.Unstructured) error {
	failed := &failure{}
	for _, old := range c.old {
		if named(objects, old) == nil {
			failed.add(snapshot.RefTo(old), goneMessage)
		}
	}
	for _, object := range objects {
		if err := c.judgeOne(object, failed); err != nil {
			return err
		}
	}
	if len(objects) == 0 && len(failed.Findings) == 0 && c.assertion != nil {
		failed = cmp.Or(c.none(), failed)
	}
	if len(failed.Findings) == 0 {
		return nil
	}
	failed.files = filesOf(objects, c.old)
	return failed
}

func (c *check) judgeOne(object *unstructured.Unstructured, into *failure) error {
	if c.assertion == nil {
		into.add(snapshot.RefTo(object), "exists, and must not")
		return nil
	}
	input := c.versions()
	input.Self = object.Object
	if c.assertion.ReadsOldSelf() {
		old := named(c.old, object)
		// An object that the hop has brought has nothing to be compared with. Each one from before is.
		if old == nil {
			return nil
		}
		input.OldSelf = old.Object
	}
	err := c.assertion.Holds(input)
	if errors.Is(err, expression.ErrTooCostly) {
		return err
	}
	if err != nil {
		into.add(snapshot.RefTo(object), "%s", explain(c.text, c.assertion, input, err))
	}
	return nil
}

// named gives the one among objects that has another's name, or nil.
func named(objects []*unstructured.Unstructured, other *unstructured.Unstructured) *unstructured.Unstructured {
	i := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GetName() == other.GetName() && object.GetNamespace() == other.GetNamespace()
	})
	if i < 0 {
		return nil
	}
	return objects[i]
}

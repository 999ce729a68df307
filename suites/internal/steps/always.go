package steps

import (
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
)

const (
	bookmarkKey = "mark"
	// An API server takes about this long to restart, whatever the scenario's timings.
	minGapAllowed = 30 * time.Second
)

// bookmark is how far an always step has watched. Every change up to ResourceVersion has been judged, except those in a gap.
type bookmark struct {
	ResourceVersion string    `json:"resourceVersion"`
	At              time.Time `json:"at"`
	// Revisions holds that of each object, by its name.
	Revisions map[string]string `json:"revisions"`
	// Gap is the longest time in which an object changed, and those changes could not be had from the API server.
	Gap time.Duration `json:"gap,omitempty"`
	// Missed is true if the run was not there for a part of the hop that mattered.
	Missed bool `json:"missed,omitempty"`
}

// always judges every state that its objects go through. A watch that breaks loses none, unless the API server has forgotten them.
type always struct {
	*Runner
	*check
	step     step
	bookmark bookmark
	// began is when this process took the step up, and saved when it last stored the bookmark.
	began, saved time.Time
}

// beginAlways judges the objects as they are now, so that the steps that follow cannot come first.
// Late is true if the step should have begun before this process did.
func (r *Runner) beginAlways(ctx context.Context, s step, late bool) (a *always, err error) {
	a = &always{Runner: r, step: s, began: time.Now()}
	a.check, err = r.checkOf(ctx, s, *s.Always)
	if err != nil {
		return nil, err
	}
	resumed, err := r.Memory.Get(ctx, r.key(s, bookmarkKey), &a.bookmark)
	if err != nil || resumed {
		return a, err
	}
	a.bookmark = bookmark{At: a.began, Missed: late}
	if err := a.listAgain(ctx); err != nil {
		return nil, err
	}
	return a, nil
}

// listAndJudge lists the objects, and judges them.
func (a *always) listAndJudge(ctx context.Context) (revisions map[string]string, resourceVersion string, err error) {
	var objects []*unstructured.Unstructured
	err = apicall.RetryThroughOutage(ctx, a.Timings.Timeout, func(ctx context.Context) (err error) {
		objects, resourceVersion, err = a.list(ctx)
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, "", fmt.Errorf("could not see %s: %w", a.ref(), err)
	}
	revisions = map[string]string{}
	for _, object := range objects {
		object.SetManagedFields(nil)
		revisions[nameOf(object)] = a.revisionOf(object)
	}
	return revisions, resourceVersion, a.judge(objects)
}

// listAgain moves the bookmark to the present, past any changes that no watch has shown.
func (a *always) listAgain(ctx context.Context) error {
	revisions, resourceVersion, err := a.listAndJudge(ctx)
	if err != nil {
		return err
	}
	unseen := !maps.Equal(revisions, a.bookmark.Revisions)
	if a.bookmark.Revisions == nil {
		// The first list has nothing to compare with, and is late only if an outage has held it up.
		unseen = time.Since(a.bookmark.At) > a.gapAllowed()
	}
	if unseen {
		a.noteGap()
	}
	a.bookmark.Revisions = revisions
	a.bookmark.ResourceVersion = resourceVersion
	a.bookmark.At = time.Now()
	return a.save()
}

// revisionOf gives a text that differs whenever what the assertion reads may.
func (a *always) revisionOf(object *unstructured.Unstructured) string {
	if a.assertion != nil && a.assertion.ReadsOnly("spec") && object.GetGeneration() > 0 {
		return fmt.Sprint(object.GetUID(), " ", object.GetGeneration())
	}
	return object.GetResourceVersion()
}

func (a *always) gapAllowed() time.Duration { return max(a.Timings.Confirm, minGapAllowed) }

func (a *always) noteGap() {
	gap := time.Since(a.bookmark.At)
	if gap > a.gapAllowed() && a.bookmark.At.Before(a.began) {
		a.bookmark.Missed = true
		return
	}
	a.bookmark.Gap = max(a.bookmark.Gap, gap)
}

func (a *always) save() error {
	a.saved = time.Now()
	return a.Memory.Put(a.key(a.step, bookmarkKey), a.bookmark)
}

// follow returns at the first failure, or soon after ctx has ended.
func (a *always) follow(ctx context.Context) error {
	if err := a.watchUntil(ctx, func() bool { return false }); isFailure(err) || ctx.Err() == nil {
		return err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.FinalCheckLimit)
	defer cancel()
	if err := a.catchUp(last); err != nil {
		return err
	}
	switch {
	case a.bookmark.Gap > a.gapAllowed():
		return fmt.Errorf("could not see %s for %s, in which it changed; up to %s is allowed, which --confirm raises",
			a.ref(), a.bookmark.Gap.Round(time.Second), a.gapAllowed())
	case a.bookmark.Missed:
		return missed(fmt.Sprintf("the run did not see %s for all of the hop", a.ref()))
	}
	return a.save()
}

// catchUp waits until the watch, which may be behind or broken, has shown each object as a new list does.
func (a *always) catchUp(ctx context.Context) error {
	final, _, err := a.listAndJudge(ctx)
	if err != nil {
		return err
	}
	behind := maps.Clone(final)
	err = a.watchUntil(ctx, func() bool {
		maps.DeleteFunc(behind, func(name, revision string) bool { return a.bookmark.Revisions[name] == revision })
		return len(behind) == 0 && len(a.bookmark.Revisions) <= len(final)
	})
	if err != nil && !isFailure(err) {
		a.noteGap()
		return nil
	}
	return err
}

// NoteGaps qualifies a test's pass by what its always steps did not see.
func (r *Runner) NoteGaps(ctx context.Context, test scenario.Test) {
	var longest time.Duration
	for _, s := range numbered(During, test.During) {
		var seen bookmark
		if known, _ := r.Memory.Get(ctx, r.key(s, bookmarkKey), &seen); known { // a bookmark is never in the cluster
			longest = max(longest, seen.Gap)
		}
	}
	if longest > 0 {
		r.Phase.Note(fmt.Sprintf(
			"an \"always\" step could not watch its objects for up to %s at a time", longest.Round(100*time.Millisecond)))
	}
}

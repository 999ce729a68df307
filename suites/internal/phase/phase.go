// Package phase runs one phase of a test, in such a way that nothing in the test's code can end the run.
package phase

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
)

// Gomega reports a cancelled context only in its messages.
const (
	cancelledPrefix  = "Context was cancelled"
	consistentlyHeld = "There is no failure as the matcher passed to Consistently has not yet failed"
)

const forever = 365 * 24 * time.Hour

// Settings say how a phase runs.
type Settings struct {
	// Name is the phase's, for messages.
	Name string
	// About is the object that failures are about, until the test names another.
	About snapshot.Ref
	// Limit ends the phase's context. With none the phase runs until Stop, and so does an assertion that is given the context.
	Limit time.Duration
	// Eventually is the default timeout, and Polling the default interval.
	Eventually, Polling time.Duration
}

// Result is what a phase has reported.
type Result struct {
	Verdict invariant.Verdict
	Seconds float64
	// CutShort is true if the first finding came only after the context had ended.
	CutShort bool
	// Untested is true if the findings say that the test could not do its work.
	Untested bool
	// Missed is true if the test was skipped because the run missed the hop's beginning.
	Missed bool
	// Files are to be saved with the must-gather, by their names.
	Files map[string][]byte
	// Fatal is an error that must end the run.
	Fatal error
}

// Run is a phase that has started. It is safe for concurrent use.
type Run struct {
	settings Settings
	ctx      context.Context
	cancel   context.CancelFunc
	done     chan struct{}

	mutex  sync.Mutex
	about  snapshot.Ref
	result Result
	// exited is true once the phase has been ended on purpose, and abandoned once nobody waits for it.
	exited, abandoned bool
}

// Start runs body on a goroutine of its own.
func Start(ctx context.Context, settings Settings, body func(context.Context, gomega.Gomega, *Run)) *Run {
	r := &Run{settings: settings, about: settings.About, done: make(chan struct{})}
	g := gomega.NewGomega(r.assertionFailed)
	g.SetDefaultEventuallyPollingInterval(settings.Polling)
	g.SetDefaultConsistentlyPollingInterval(settings.Polling)
	g.SetDefaultEventuallyTimeout(settings.Eventually)
	if settings.Limit > 0 {
		r.ctx, r.cancel = context.WithTimeout(ctx, settings.Limit)
		g.EnforceDefaultTimeoutsWhenUsingContexts()
	} else {
		r.ctx, r.cancel = context.WithCancel(ctx)
		g.SetDefaultConsistentlyDuration(forever)
	}
	go func() {
		began, returned := time.Now(), false
		defer close(r.done)
		defer func() { r.finish(began, returned, recover()) }()
		body(r.ctx, g, r)
		returned = true
	}()
	return r
}

func (r *Run) finish(began time.Time, returned bool, panicked any) {
	r.mutex.Lock()
	r.result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	exited := r.exited
	r.mutex.Unlock()
	ginkgoError, fromGinkgo := panicked.(types.GinkgoError)
	switch {
	case fromGinkgo:
		r.Fail(fmt.Sprintf("%s called Ginkgo's Fail or Skip, perhaps through the global Expect, at %s; use its g, and Hop.Skip",
			r.settings.Name, place(ginkgoError.CodeLocation.FileName, ginkgoError.CodeLocation.LineNumber)))
	case panicked != nil:
		r.Fail(fmt.Sprintf("%s panicked at %s: %v", r.settings.Name, panicPlace(), panicked))
	case !returned && !exited:
		r.Fail(r.settings.Name + " ended its goroutine, as t.FailNow does; use its g")
	}
}

func place(file string, line int) string { return fmt.Sprintf("%s:%d", filepath.Base(file), line) }

// panicPlace gives the line that has panicked. Call it from a deferred function.
func panicPlace() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	panicking := false
	for {
		frame, more := frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/")
		if !more || (panicking && !inRuntime) {
			return place(frame.File, frame.Line)
		}
		panicking = panicking || frame.Function == "runtime.gopanic"
	}
}

// assertionFailed is Gomega's fail handler.
func (r *Run) assertionFailed(message string, callerSkip ...int) {
	stopped := r.settings.Limit == 0 && r.ctx.Err() != nil
	waiting := strings.HasPrefix(message, cancelledPrefix)
	switch {
	case stopped && waiting && strings.Contains(message, consistentlyHeld):
		return
	case stopped && !waiting && strings.Contains(message, context.Canceled.Error()):
		// Stop has cut a request short, which is no fault of the cluster's.
		r.exit()
	}
	if len(callerSkip) > 0 {
		_, file, line, _ := runtime.Caller(callerSkip[0] + 1)
		message = fmt.Sprintf("%s\n(%s, at %s)", strings.TrimSpace(message), r.settings.Name, place(file, line))
	}
	r.Fail(message)
	r.exit()
}

func (r *Run) exit() {
	r.mutex.Lock()
	r.exited = true
	r.mutex.Unlock()
	runtime.Goexit()
}

// Context ends when the phase must.
func (r *Run) Context() context.Context { return r.ctx }

// About names the object that later failures are about.
func (r *Run) About(object snapshot.Ref) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.about = object
}

// Fail adds a finding about the present object. The phase goes on.
func (r *Run) Fail(message string) {
	r.mutex.Lock()
	about := r.about
	r.mutex.Unlock()
	r.FailAbout(about, message)
}

// FailAbout adds a finding. The phase goes on.
func (r *Run) FailAbout(object snapshot.Ref, message string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.abandoned {
		return
	}
	if len(r.result.Verdict.Findings) == 0 {
		r.result.CutShort = r.ctx.Err() != nil
	}
	r.result.Verdict.Fail(object, "%s", redact.Secrets(message))
}

// Attach adds a file that explains the findings.
func (r *Run) Attach(name string, data []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.result.Files == nil {
		r.result.Files = map[string][]byte{}
	}
	r.result.Files[name] = data
}

// Note qualifies a pass.
func (r *Run) Note(note string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.result.Verdict.Note = note
}

// Skip ends the calling goroutine, and says why the test cannot be judged.
func (r *Run) Skip(reason string) {
	r.mutex.Lock()
	r.result.Verdict.Skipped = reason
	r.mutex.Unlock()
	r.exit()
}

// Miss is Skip for a test that needed the beginning of a hop, which the run has missed.
func (r *Run) Miss(reason string) {
	r.mutex.Lock()
	r.result.Missed = true
	r.mutex.Unlock()
	r.Skip(reason)
}

// GiveUp ends the calling goroutine, and fails the test without blaming the upgrade.
func (r *Run) GiveUp(message string) {
	r.Fail(message)
	r.mutex.Lock()
	r.result.Untested = true
	r.mutex.Unlock()
	r.exit()
}

// Abort ends the calling goroutine, with an error that must end the run.
func (r *Run) Abort(err error) {
	r.mutex.Lock()
	r.result.Fatal = err
	r.mutex.Unlock()
	r.exit()
}

// Stop ends the phase's context.
func (r *Run) Stop() { r.cancel() }

// Wait returns when the phase has ended. Once the context has ended it waits for as long as grace
// gives, and then fails the phase and leaves its goroutine behind.
func (r *Run) Wait(grace func() time.Duration) {
	defer r.cancel()
	select {
	case <-r.done:
		return
	case <-r.ctx.Done():
	}
	patience := grace()
	select {
	case <-r.done:
	case <-time.After(patience):
		r.Fail(fmt.Sprintf("%s was still running %s after its context had ended; make it return when ctx is done",
			r.settings.Name, patience))
		r.mutex.Lock()
		r.abandoned = true
		r.mutex.Unlock()
	}
}

// Take gives what has been reported since the last call. A function that a phase deferred can report after its end.
func (r *Run) Take() Result {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	taken := r.result
	r.result = Result{}
	return taken
}

package suites

import (
	"context"
	"errors"

	"github.com/hopcheck/hopcheck/suites/internal/edit"
	"github.com/hopcheck/hopcheck/suites/internal/memory"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// register saves in the run's state, before any of their code runs, that these tests need a Teardown and may have namespaces.
func (r *testRunner) register(ctx context.Context, step runner.TestHop, tests []*listedTest) (stored bool) {
	state := step.State
	if state.Tests == nil {
		state.Tests = map[string]runner.TestState{}
	}
	changed, needsOwner := false, r.hasSpecs || len(r.scenario.Workloads.Manifests) > 0
	for _, test := range tests {
		_, known := state.Tests[test.Name]
		if !known {
			state.Tests[test.Name] = runner.TestState{}
			changed = true
		}
		needsOwner = needsOwner || !test.builtIn || test.During != nil
	}
	if needsOwner && state.Owner == "" && !r.observe {
		state.Owner = newOwner()
		changed = true
	}
	if !r.open(ctx, step) {
		return false
	}
	if !changed {
		return true
	}
	return r.check(step.Checkpoint())
}

// open takes over what an earlier process of the run has left, and gets ready to change the cluster.
func (r *testRunner) open(ctx context.Context, step runner.TestHop) (opened bool) {
	if r.editor != nil && r.namespaces.owner == step.State.Owner {
		return true
	}
	r.namespaces.owner = step.State.Owner
	var err error
	r.memory, err = memory.Open(r.dir, r.cluster.Client, func(ctx context.Context) (string, error) {
		if r.observe {
			return "", errors.New("--observe changes nothing")
		}
		return r.namespaces.of(ctx, runner.Prefix+"memory")
	})
	if err == nil {
		r.editor, err = edit.New(ctx, r.cluster.Client, r.memory, step.State.Owner, r.cluster.Timings().Stall)
	}
	return r.check(err)
}

// listChanges puts them into the run's state, so that the result of a run that is killed names them too.
func (r *testRunner) listChanges(step runner.TestHop) {
	if r.editor != nil {
		step.State.Changed = r.editor.Outstanding()
	}
}

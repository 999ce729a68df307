package scenario

import (
	"fmt"
	"reflect"
	"time"
)

// Limit says how much is too much. What is left out takes its default.
type Limit[T int | time.Duration] struct {
	Flake *T   `json:"flake,omitempty" jsonschema:"More than this is a flake."`
	Fail  *T   `json:"fail,omitempty" jsonschema:"More than this fails the run."`
	Skip  bool `json:"skip,omitempty" jsonschema:"Do not judge it."`
}

// Invariants are judged over the whole of each hop.
type Invariants struct {
	OperatorUnavailable      Limit[time.Duration] `json:"operator-unavailable,omitzero" jsonschema:"How long at a time an operator may be unavailable."`
	OperatorDegraded         Limit[time.Duration] `json:"operator-degraded,omitzero" jsonschema:"How long at a time an operator may be degraded."`
	OperatorSlow             Limit[time.Duration] `json:"operator-slow,omitzero" jsonschema:"How long an operator may take to change version. machine-config gets three times that."`
	OperatorProgressing      Limit[time.Duration] `json:"operator-progressing,omitzero" jsonschema:"How long at a time an operator may be Progressing again after machine-config has finished."`
	NodeUnready              Limit[int]           `json:"node-unready,omitzero" jsonschema:"How often a node may go unready."`
	NodeUnreadyOutsideUpdate Limit[int]           `json:"node-unready-outside-update,omitzero" jsonschema:"How often a node may go unready while it is neither updating nor cordoned."`
	NodesDown                Limit[time.Duration] `json:"nodes-down,omitzero" jsonschema:"How long a pool may have more nodes down than its maxUnavailable."`
	ContainerCrashes         Limit[int]           `json:"container-crashes,omitzero" jsonschema:"How often a platform container may exit with an error."`
	InstallerFailures        Limit[int]           `json:"installer-failures,omitzero" jsonschema:"How often the installer of one static pod may fail on one node."`
	RepeatedEvents           Limit[int]           `json:"repeated-events,omitzero" jsonschema:"How often one warning may repeat."`
	TargetChanged            Limit[int]           `json:"target-changed,omitzero" jsonschema:"How often someone else may change the target."`
	Duration                 Limit[time.Duration] `json:"duration,omitzero" jsonschema:"How long a hop may take."`
	CriticalAlerts           Limit[time.Duration] `json:"critical-alerts,omitzero" jsonschema:"How long a critical alert may fire."`

	BuiltInKnownIssues *bool `json:"built-in-known-issues,omitempty" jsonschema:"Whether upstream's known blips are flakes. If unset they are, except for an invariant whose fail is set here."`
}

func (l Limit[T]) check(at string, reject rejecter) {
	switch {
	case (l.Flake != nil && *l.Flake < 0) || (l.Fail != nil && *l.Fail < 0):
		reject(at, "a limit is negative; use 0 to allow none")
	case l.Flake != nil && l.Fail != nil && *l.Flake > *l.Fail:
		reject(at, fmt.Sprintf("flake (%v) is above fail (%v); swap them", *l.Flake, *l.Fail))
	}
}

func (i Invariants) check(reject rejecter) {
	for field, value := range reflect.ValueOf(i).Fields() {
		limit, isLimit := reflect.TypeAssert[interface{ check(string, rejecter) }](value)
		if isLimit {
			limit.check("invariants."+keyOf(field), reject)
		}
	}
}

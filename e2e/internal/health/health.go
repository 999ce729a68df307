// Package health reads how an operator's own object stands: by data for the kinds that have any, and otherwise by the
// conventions of conditions and observedGeneration.
package health

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

// State is how an object stands.
type State int

const (
	// Silent objects say nothing whose meaning is known.
	Silent State = iota
	// Healthy objects have converged.
	Healthy
	// Doubtful objects show something that looks wrong, and whose meaning is not known.
	Doubtful
	// Working objects have not converged, and may be on their way.
	Working
	// Failed objects say that something is wrong.
	Failed
)

// Health is a State, and what the object says about it.
type Health struct {
	State   State
	Message string
	// Since is when the state began, or zero. Grace is how long it may last.
	Since  time.Time
	Grace  time.Duration
	Remedy string
	// Described is true if data, and not the conventions, gave the state.
	Described bool
}

// Unconverged reports an object that is known not to be well.
func (h Health) Unconverged() bool { return h.State == Working || h.State == Failed }

type description struct {
	rules.Operand
	healthy, failed, message, since expression.Query
}

// describe leaves out an expression that does not compile. Loading a file reports those.
func describe(operand rules.Operand) description {
	d := description{Operand: operand}
	d.healthy, _ = expression.CompileQuery(operand.Healthy)
	d.failed, _ = expression.CompileQuery(operand.Failed)
	d.message, _ = expression.CompileText(operand.Message)
	d.since, _ = expression.CompileText(operand.Since)
	return d
}

//go:embed shipped.yaml
var shippedYAML []byte

var shipped = sync.OnceValue(func() (operands []rules.Operand) {
	if err := strictyaml.Decode("shipped.yaml", shippedYAML, &operands).Err(); err != nil {
		panic(err) // it is part of the program
	}
	return operands
})

var shippedDescriptions = sync.OnceValue(func() map[schema.GroupKind]func() description { return describeAll(shipped()) })

// describeAll compiles nothing until it is needed, since most clusters have none of the kinds.
func describeAll(operands []rules.Operand) map[schema.GroupKind]func() description {
	byKind := map[schema.GroupKind]func() description{}
	for _, operand := range operands {
		byKind[operand.GroupKind()] = sync.OnceValue(func() description { return describe(operand) })
	}
	return byKind
}

// ShippedKinds lists the kinds that hopcheck has data for.
func ShippedKinds() (kinds []schema.GroupKind) {
	for _, operand := range shipped() {
		kinds = append(kinds, operand.GroupKind())
	}
	return kinds
}

// Reader judges objects. A user's description of a kind replaces the shipped one.
type Reader struct {
	own map[schema.GroupKind]func() description
}

// NewReader takes a user's rules, which may be nil.
func NewReader(set *rules.Set) Reader {
	if set == nil {
		return Reader{}
	}
	return Reader{own: describeAll(set.Operands)}
}

// Of gives an object's health.
func (r Reader) Of(object *unstructured.Unstructured) Health {
	kind := object.GroupVersionKind().GroupKind()
	described := r.own[kind]
	if described == nil {
		described = shippedDescriptions()[kind]
	}
	var health Health
	switch {
	case object.GetDeletionTimestamp() != nil:
		return Health{}
	case described != nil:
		health = described().judge(object)
	default:
		health = byConvention(object)
	}
	health.Message = redact.Line(health.Message, platform.MessageLimit)
	return health
}

func (d description) judge(object *unstructured.Unstructured) Health {
	health := Health{
		State:     Working,
		Since:     lastChange(object),
		Grace:     cmp.Or(d.Grace, platform.SlowOperator),
		Remedy:    d.Remedy,
		Described: true,
	}
	unhealthy := d.healthy.Holds(object.Object, "")
	switch {
	case d.failed.Holds(object.Object, "") == nil:
		health.State = Failed
		health.Grace = platform.ProgressDeadline
		if since, err := time.Parse(time.RFC3339, d.since.Text(object.Object)); err == nil {
			health.Since = since
		}
	case unhealthy == nil:
		return Health{State: Healthy, Message: strings.Trim(d.message.Text(object.Object), "; :"), Described: true}
	}
	health.Message = d.message.Text(object.Object)
	complaint, found := gravest(conditionsOf(object))
	if found && !strings.Contains(health.Message, cmp.Or(complaint.Message, complaint.Type)) {
		health.Message += "; " + complaint.String()
	}
	health.Message = strings.Trim(health.Message, "; :")
	if health.Message == "" {
		health.Message = unmet(d.Healthy, unhealthy)
	}
	return health
}

func unmet(healthy string, why error) string {
	if why == nil || errors.Is(why, expression.ErrFalse) {
		return "it is not healthy by " + healthy
	}
	return fmt.Sprintf("it is not healthy by %s: %v", healthy, why)
}

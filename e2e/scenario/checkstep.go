package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/manifest"
)

func (s Step) findFilesIn(dir string) {
	if s.Apply != nil && s.Apply.File != "" && !filepath.IsAbs(s.Apply.File) {
		s.Apply.File = filepath.Join(dir, s.Apply.File)
	}
	if s.Run != nil {
		s.Run.Dir = dir
	}
}

// stepChecker is what each field of a Step is.
type stepChecker interface {
	check(at, phase string, reject rejecter)
}

func (s Step) check(at, phase string, reject rejecter) {
	var known, given []string
	for field, value := range reflect.ValueOf(s).Fields() {
		key := keyOf(field)
		known = append(known, key)
		if action, _ := reflect.TypeAssert[stepChecker](value); !value.IsNil() {
			given = append(given, key)
			action.check(at+"."+key, phase, reject)
		}
	}
	switch {
	case len(given) == 0:
		reject(at, "the step does nothing; give it one of: "+strings.Join(known, ", "))
	case len(given) > 1:
		reject(at, fmt.Sprintf("a step does one thing, and this has %s; begin each with its own \"- \"", strings.Join(given, " and ")))
	case phase != duringPhase && (s.Always != nil || s.When != nil):
		reject(at+"."+given[0], "this step works only while a hop is under way; move it to \"during\"")
	}
}

func (o Objects) check(at string, reject rejecter) {
	_, versionErr := schema.ParseGroupVersion(o.APIVersion)
	switch {
	case o.APIVersion == "" || o.Kind == "":
		reject(at, "no kind is named; give apiVersion and kind")
	case versionErr != nil:
		reject(at+".apiVersion", fmt.Sprintf("%q is not an API version; write it like v1 or apps/v1", o.APIVersion))
	case (o.Name == "") == (o.Selector == nil):
		reject(at, "give either a name or a selector; \"selector: {}\" takes every object of the kind")
	case o.AllNamespaces && o.Namespace+o.Name != "":
		reject(at+".allNamespaces", "this needs a selector, and cannot be used with a namespace; remove this key, or correct the others")
	}
	if o.Selector != nil {
		if _, err := labels.Parse(string(*o.Selector)); err != nil {
			reject(at+".selector", fmt.Sprintf("not a label selector: %v; write it like app=web", err))
		}
	}
}

func (a Apply) check(at, _ string, reject rejecter) {
	if (a.File == "") == (len(a.Manifests) == 0) {
		reject(at, "give either a file or a list of manifests")
	}
	checkManifests(at, a.Manifests, reject)
	if a.File != "" {
		if _, err := manifest.Read(a.File); err != nil {
			reject(at+".file", err.Error())
		}
	}
}

func (p Patch) check(at, _ string, reject rejecter) {
	p.Objects.check(at, reject)
	checkLimit(at, p.Limit, reject)
	given := 0
	for key, patch := range map[string]json.RawMessage{"merge": p.Merge, "strategic": p.Strategic} {
		if patch == nil {
			continue
		}
		given++
		var fields map[string]json.RawMessage
		if json.Unmarshal(patch, &fields) != nil || len(fields) == 0 {
			reject(at+"."+key, "expected the fields to set; write it like {spec: {replicas: 3}}")
		}
		if fields["status"] != nil {
			reject(at+"."+key, "the API server would ignore a change to the status, which is the controller's to write; remove it")
		}
	}
	if p.JSON != nil {
		given++
		if operations, err := jsonpatch.DecodePatch(p.JSON); err != nil || len(operations) == 0 {
			reject(at+".json", "not a JSON patch; write it like [{op: add, path: /spec/replicas, value: 3}]")
		}
	}
	if given != 1 {
		reject(at, "give exactly one of merge, strategic and json")
	}
}

func (d Delete) check(at, _ string, reject rejecter) {
	d.Objects.check(at, reject)
	checkLimit(at, d.Limit, reject)
	checkTimeout(at, d.Timeout, reject)
	if d.Selector != nil && *d.Selector == "" {
		reject(at+".selector", "this would delete every "+d.Kind+"; choose them by a label")
	}
}

func (a Assert) check(at, phase string, reject rejecter) {
	a.Objects.check(at, reject)
	switch {
	case a.Absent && (a.Expression != "" || a.AllowNone):
		reject(at+".absent", "absent: true cannot be combined with expression or allowNone; remove them")
	case a.Absent:
	case a.Expression == "":
		reject(at, "nothing is asserted; give an expression, such as \"true\" for an object that must only exist, or absent: true")
	default:
		readsOld := checkExpression(at, a.Expression, reject)
		if readsOld && phase != duringPhase && phase != afterPhase {
			reject(at+".expression", "oldSelf is the object just before a hop; move this step to \"during\" or \"after\"")
		}
	}
}

func (w Wait) check(at, phase string, reject rejecter) {
	w.Assert.check(at, phase, reject)
	checkTimeout(at, w.Timeout, reject)
}

func (w When) check(at, _ string, reject rejecter) {
	switch {
	case (w.Operators == nil) == (w.Node == ""):
		reject(at, "give exactly one of operators and node, like {operators: 50} or {node: draining}")
	case w.Operators != nil && (*w.Operators < 0 || *w.Operators > 99):
		reject(at+".operators", fmt.Sprintf("%d is out of range; use 0 to 99, or move the steps to \"after\"", *w.Operators))
	}
	reject.unlessAmong(at+".node", w.Node, nodeStates())
}

func nodeStates() []string { return []string{NodeDraining, NodeRebooting} }

func (p Program) check(at, _ string, reject rejecter) {
	if len(p.Command) == 0 || p.Command[0] == "" {
		reject(at+".command", "missing; list the program and its arguments, like [cat, /etc/os-release]")
	}
	if p.Expression != "" && checkExpression(at, p.Expression, reject) {
		reject(at+".expression", "a command has no oldSelf; read self.stdout, self.stderr or self.exitCode")
	}
	checkTimeout(at, p.Timeout, reject)
}

// check finds a program that lies beside the scenario. Any other belongs to the machine that makes the run.
func (r Run) check(at, phase string, reject rejecter) {
	r.Program.check(at, phase, reject)
	if len(r.Command) == 0 || filepath.IsAbs(r.Command[0]) || !strings.Contains(r.Command[0], "/") {
		return
	}
	if _, err := os.Stat(filepath.Join(r.Dir, r.Command[0])); err != nil {
		reject(at+".command", fmt.Sprintf("%v; give the program's path from the scenario's folder, "+
			"and each argument as an item of its own", err))
	}
}

func (e Exec) check(at, phase string, reject rejecter) {
	reject.unlessAmong(at+".apiVersion", e.APIVersion, []string{"v1"})
	reject.unlessAmong(at+".kind", e.Kind, []string{"Pod"})
	e.Pods().check(at, reject)
	e.Program.check(at, phase, reject)
}

func checkExpression(at, text string, reject rejecter) (readsOld bool) {
	assertion, err := expression.CompileAssertion(text)
	if err != nil {
		reject(at+".expression", fmt.Sprintf("not valid CEL: %v; write it like self.spec.replicas == 3", err))
		return false
	}
	return assertion.ReadsOldSelf()
}

func checkLimit(at string, limit int, reject rejecter) {
	if limit < 0 {
		reject(at+".limit", "negative; give 1 or more, or leave it out for all")
	}
}

func checkTimeout(at string, timeout time.Duration, reject rejecter) {
	if timeout < 0 {
		reject(at+".timeout", fmt.Sprintf("%s is negative; write it like 90s or 5m", timeout))
	}
}

package rules

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hopcheck/hopcheck/e2e/internal/kindname"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/filekind"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
)

var kindWithGroup = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*(\.[a-z0-9.-]+)?$`)

type rejecter func(path, message string)

// Load reads a file of rules, and reports each mistake with its line. It gives nil for an empty path.
func Load(path string) (*Set, error) {
	if path == "" {
		return nil, nil
	}
	var file struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Set
	}
	err := strictyaml.Load(path, "a file of rules", &file, func(reject func(path, message string)) {
		strictyaml.CheckHeader(reject, file.APIVersion, file.Kind, filekind.Rules)
		file.check(reject)
	})
	if err != nil {
		return nil, err
	}
	return &file.Set, nil
}

func (s *Set) check(reject rejecter) {
	if len(s.Rules)+len(s.Operands) == 0 {
		reject("rules", "missing; give at least one rule, or the health of an operand")
	}
	names := map[string]bool{}
	for i, rule := range s.Rules {
		at := fmt.Sprintf("rules[%d]", i)
		if names[rule.Name] {
			reject(at+".name", fmt.Sprintf("%q is taken by an earlier rule; give each its own name", rule.Name))
		}
		names[rule.Name] = true
		rule.check(at, reject)
	}
	kinds := map[string]bool{}
	for i, operand := range s.Operands {
		at := fmt.Sprintf("operands[%d]", i)
		if kinds[operand.Kind] {
			reject(at+".kind", fmt.Sprintf("%s is described already; keep one of the two", operand.Kind))
		}
		kinds[operand.Kind] = true
		operand.check(at, reject)
	}
}

func (r Rule) check(at string, reject rejecter) {
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 {
		reject(at+".name", "missing or not a name; use lower-case letters, digits and dashes, as in widget-cache-full")
	}
	r.checkKind(at, reject)
	if r.Condition == "" && r.Log == "" {
		reject(at, "it would match every "+r.Kind+"; give it a condition, a log pattern, or both")
	}
	checkExpression(at+".condition", r.Condition, expression.Check, reject)
	if _, err := regexp.Compile(r.Log); err != nil {
		reject(at+".log", fmt.Sprintf("%v; put a backslash before brackets that are plain text", err))
	}
	if r.Severity != "" && r.Severity != Blocker && r.Severity != Warning {
		advice := usage.Suggest(string(r.Severity), []string{string(Blocker), string(Warning)})
		reject(at+".severity", fmt.Sprintf("unknown severity %q; %s", r.Severity, advice))
	}
	if r.Summary == "" {
		reject(at+".summary", "missing; say what is wrong with an object that matches")
	}
	if r.Remedy == "" {
		reject(at+".remedy", "missing; say what to do about it")
	}
	if address, err := url.Parse(r.Link); r.Link != "" && (err != nil || address.Host == "" || !strings.HasPrefix(address.Scheme, "http")) {
		reject(at+".link", "not a URL; give the bug's address, beginning with https://")
	}
}

func (r Rule) checkKind(at string, reject rejecter) {
	kind := r.GroupKind()
	_, builtIn := kindname.GroupOf(kind.Kind)
	switch {
	case !kindWithGroup.MatchString(r.Kind):
		reject(at+".kind", "missing or not a kind; write it like Deployment, or Widget.example.com")
	case kind.Group == "" && !builtIn:
		reject(at+".kind", fmt.Sprintf(
			"%s is not a built-in Kubernetes or OpenShift kind; correct it, or add its API group, as in %[1]s.example.com", r.Kind))
	case r.Kind == "Secret":
		reject(at+".kind", "hopcheck never reads Secrets; match the object that uses it, or its log")
	case r.Kind == "ConfigMap" && r.Object == "":
		reject(at+".object", "missing; name the ConfigMap, since other ConfigMaps may hold secrets")
	}
}

func (o Operand) check(at string, reject rejecter) {
	if !kindWithGroup.MatchString(o.Kind) || o.GroupKind().Group == "" {
		reject(at+".kind", "missing or without its API group; write it like Widget.example.com")
	}
	if o.Healthy == "" {
		reject(at+".healthy", `missing; give CEL that is true of a healthy object, as in self.status.phase == "Ready"`)
	}
	checkExpression(at+".healthy", o.Healthy, expression.Check, reject)
	checkExpression(at+".failed", o.Failed, expression.Check, reject)
	checkExpression(at+".message", o.Message, expression.CheckText, reject)
	checkExpression(at+".since", o.Since, expression.CheckText, reject)
	if o.Grace < 0 {
		reject(at+".grace", "it is negative; write it like 45m")
	}
}

func checkExpression(at, text string, check func(string) error, reject rejecter) {
	if text == "" {
		return
	}
	if err := check(text); err != nil {
		reject(at, fmt.Sprintf("%v; write CEL on the object as self", err))
	}
}

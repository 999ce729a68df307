package minimize

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// placeholderPrefix begins the name of an object that takes the place of one of the platform's.
const placeholderPrefix = "repro-"

var (
	// publicKey and publicValue match the labels that are the same at every customer.
	publicKey = regexp.MustCompile(`^(app|app\.kubernetes\.io/(name|instance|component|part-of)|` +
		`kubernetes\.io/(hostname|os|arch|metadata\.name)|` +
		`topology\.kubernetes\.io/(zone|region)|` +
		`node-role\.kubernetes\.io/(master|control-plane|worker|arbiter|infra)|openshift\.io/run-level)$`)
	publicValue = regexp.MustCompile(`^(|true|false|\d{1,2}|linux|windows|amd64|arm64)$`)
)

// names gives the customer's names, or for each an alias that is always the same.
type names struct {
	anonymize bool
	// aliases holds those of each sort.
	aliases map[string]map[string]string
}

func newNames(anonymize bool) *names {
	return &names{anonymize: anonymize, aliases: map[string]map[string]string{}}
}

// of gives a name of some sort, such as a kind.
func (n *names) of(sort, name string) string {
	if !n.anonymize || name == "" {
		return name
	}
	sort = strings.ToLower(sort)
	if n.aliases[sort] == nil {
		n.aliases[sort] = map[string]string{}
	}
	if n.aliases[sort][name] == "" {
		n.aliases[sort][name] = fmt.Sprintf("%s-%d", sort, len(n.aliases[sort])+1)
	}
	return n.aliases[sort][name]
}

// namespace gives the name of the one that is made for a captured one.
func (n *names) namespace(captured string) string {
	if captured == metav1.NamespaceDefault {
		return captured
	}
	if n.anonymize || !platform.OwnsNamespace(captured) {
		return n.of("namespace", captured)
	}
	name := placeholderPrefix + strings.TrimPrefix(captured, "openshift-")
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-")
}

// domain is for hosts, webhooks and API groups.
func (n *names) domain(sort, name string) string {
	if !n.anonymize {
		return name
	}
	return n.of(sort, name) + ".example.com"
}

// key is for the keys of labels and taints, and for finalizers.
func (n *names) key(key string) string {
	if !n.anonymize || key == "" || publicKey.MatchString(key) {
		return key
	}
	return "example.com/" + n.of("key", key)
}

func (n *names) value(key, value string) string {
	switch {
	case key == corev1.LabelMetadataName && !platform.OwnsNamespace(value):
		return n.namespace(value)
	case key == corev1.LabelMetadataName || publicValue.MatchString(value):
		return value
	}
	return n.of("value", value)
}

func (n *names) values(key string, values []string) (renamed []string) {
	for _, value := range values {
		renamed = append(renamed, n.value(key, value))
	}
	return renamed
}

func (n *names) labels(labels map[string]string) map[string]string {
	renamed := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		renamed[n.key(key)] = n.value(key, labels[key])
	}
	return renamed
}

func (n *names) selector(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if selector == nil {
		return nil
	}
	renamed := &metav1.LabelSelector{MatchLabels: n.labels(selector.MatchLabels)}
	for _, requirement := range selector.MatchExpressions {
		requirement.Values = n.values(requirement.Key, requirement.Values)
		requirement.Key = n.key(requirement.Key)
		renamed.MatchExpressions = append(renamed.MatchExpressions, requirement)
	}
	return renamed
}

// readBy gives those of the labels that any of the selectors looks at.
func readBy(labels map[string]string, selectors ...*metav1.LabelSelector) map[string]string {
	read := maps.Clone(labels)
	maps.DeleteFunc(read, func(key, _ string) bool {
		return !slices.ContainsFunc(selectors, func(selector *metav1.LabelSelector) bool {
			if selector == nil {
				return false
			}
			_, matched := selector.MatchLabels[key]
			return matched || slices.ContainsFunc(selector.MatchExpressions,
				func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
		})
	})
	return read
}

// satisfying gives labels that a selector matches.
func satisfying(selector *metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, selector.MatchLabels)
	for _, requirement := range selector.MatchExpressions {
		switch {
		case requirement.Operator == metav1.LabelSelectorOpIn && len(requirement.Values) > 0:
			labels[requirement.Key] = requirement.Values[0]
		case requirement.Operator == metav1.LabelSelectorOpExists && labels[requirement.Key] == "":
			labels[requirement.Key] = ""
		}
	}
	return labels
}

func sortedValues[V any](byName map[string]V) (values []V) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

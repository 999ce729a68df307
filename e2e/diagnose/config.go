package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

var (
	monitoringConfig = regexp.MustCompile(`(?:cluster|user-workload)-monitoring-config`)
	unparsable       = regexp.MustCompile(`(?i)pars(e|ing)|unmarshal|unknown field|invalid|not supported`)
	undecodable      = regexp.MustCompile(`(?i)\bpars(e|ing)\b|unmarshal|unknown field|\bdecod(e|ing)\b|converting YAML`)
	namedConfigMap   = regexp.MustCompile(`(?i)\b(configmaps?)() \\?"?((?:[a-z0-9-]+/)[a-z0-9.-]*[a-z0-9]|[a-z0-9.-]+\\?")`)
	keyInMessage     = regexp.MustCompile(`\bkey \\?"([\w.-]+)\\?"`)
	fieldInMessage   = regexp.MustCompile(`unknown field \\?"(?:[^"\\]*\.)?([^".\\]+)|field (\w+) not found in type`)
)

const monitoringNamespace = "openshift-monitoring"

// rejectedConfig explains an operator that cannot parse one of its ConfigMaps.
func (w *walk) rejectedConfig(c complaint) []Cause {
	const remedy = "correct the ConfigMap; this release may check it more strictly than the last"
	if name := monitoringConfig.FindString(c.text); name != "" && unparsable.MatchString(c.text) {
		return found(ruleRejectedConfig, Proven, monitoringConfigMap(name), "%s", c.text).fix(remedy).list()
	}
	config, known := w.rejectedConfigMap(c)
	if !known {
		return nil
	}
	cause := found(ruleRejectedConfig, w.gradeRefusal(c), config, "%s", c.text).fix(remedy)
	return cause.repeating(c.text).needingLogs(outlinesFor(c)...).list()
}

func monitoringConfigMap(name string) snapshot.Ref {
	if strings.HasPrefix(name, "user") {
		return snapshot.Ref{Kind: "ConfigMap", Namespace: "openshift-user-workload-monitoring", Name: name}
	}
	return snapshot.Ref{Kind: "ConfigMap", Namespace: monitoringNamespace, Name: name}
}

// rejectedConfigMap goes by the ConfigMap's name, or else by the key and the field that the error quotes.
func (w *walk) rejectedConfigMap(c complaint) (config snapshot.Ref, known bool) {
	if !undecodable.MatchString(c.text) {
		return config, false
	}
	if match := namedConfigMap.FindStringSubmatch(c.text); match != nil {
		match[3] = strings.TrimRight(match[3], `\"`)
		return w.referenced(match, c)
	}
	key, field := firstGroup(keyInMessage, c.text), firstGroup(fieldInMessage, c.text)
	if key == "" && field == "" {
		return config, false
	}
	var holders []snapshot.Ref
	for _, namespace := range c.namespaces {
		for _, outline := range w.cluster.Outlines(namespace) {
			if (key == "" || outline.Key == key) && (field == "" || slices.Contains(outline.Fields, field)) {
				holders = append(holders, outline.ConfigMap)
			}
		}
	}
	holders = slices.Compact(holders)
	if len(holders) == 1 {
		return holders[0], true
	}
	// The monitoring operator names the ConfigMap for user workloads, and has only one other with this key.
	return monitoringConfigMap("cluster-monitoring-config"), key == "config.yaml" && slices.Contains(c.namespaces, monitoringNamespace)
}

// outlinesFor asks for the keys and fields of the ConfigMaps that a parser's error may be about.
func outlinesFor(c complaint) (wanted []snapshot.Ref) {
	if !undecodable.MatchString(c.text) {
		return nil
	}
	for _, namespace := range c.namespaces {
		wanted = append(wanted, snapshot.Ref{Kind: "ConfigMap", Namespace: namespace})
	}
	return wanted
}

// firstGroup gives whichever of a pattern's alternatives matched, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

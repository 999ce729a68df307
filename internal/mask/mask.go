// Package mask takes out of Kubernetes objects whatever may be a secret, so that they can be stored and shown.
package mask

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

var (
	// Tools copy whole objects into annotations, with their environments. A single word holds no such copy.
	plainAnnotation = regexp.MustCompile(`^[\w./:,@+-]{0,256}$`)
	// judgedAnnotation matches those that a judgement reads, and that are more than a word.
	judgedAnnotation = regexp.MustCompile(
		`^(machineconfiguration\.openshift\.io/(reason|ostree-.*)|olm\.properties|operatorframework\.io/properties)$`)
)

// Copy gives an object or a list as plain JSON values, as it may be stored. Whatever can hold a
// secret of any shape, and is read by no judgement, is left out.
func Copy(value any) (map[string]any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	maskValues("", tree)
	maskContents(tree)
	return tree, nil
}

// maskContents is for the kinds that are there to hold data of any shape. The keys stay.
func maskContents(object map[string]any) {
	var fields []string
	switch object["kind"] {
	case "Secret":
		fields = []string{"data", "stringData"}
	case "ConfigMap":
		fields = []string{"binaryData"}
	case "MachineConfig":
		// Its files include the pull secret.
		spec, _ := object["spec"].(map[string]any)
		delete(spec, "config")
	}
	for _, field := range fields {
		values, _ := object[field].(map[string]any)
		for key := range values {
			values[key] = redact.Mask
		}
	}
}

// maskValues works on plain JSON, since containers sit at many places in many kinds. Key is the value's own.
func maskValues(key string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		dropCommand(v)
		maskVariable(key, v)
		for inner, item := range v {
			if text, isText := item.(string); isText {
				v[inner] = maskField(key, inner, text)
			} else {
				v[inner] = maskValues(inner, item)
			}
		}
	case []any:
		for i := range slices.Backward(v) {
			// A flag's value may be the next argument.
			if flag, _ := v[max(i-1, 0)].(string); i > 0 && strings.HasPrefix(flag, "-") && redact.IsSecretName(flag) {
				v[i] = redact.Mask
			}
			v[i] = maskValues(key, v[i])
		}
	case string:
		// An operator's configuration has each flag's value in a list.
		if redact.IsSecretName(key) {
			return redact.Mask
		}
		return redact.Secrets(v)
	}
	return value
}

// dropCommand keeps only the one by which a diagnosis knows OLM's unpack Jobs.
func dropCommand(container map[string]any) {
	listed, _ := container["command"].([]any)
	var command []string
	for _, word := range listed {
		text, _ := word.(string)
		command = append(command, text)
	}
	if !platform.UnpacksBundle(command) {
		delete(container, "command")
	}
	delete(container, "args")
}

// maskVariable masks an entry of a list of environment variables or HTTP headers.
func maskVariable(list string, entry map[string]any) {
	name, _ := entry["name"].(string)
	value, literal := entry["value"].(string)
	switch {
	case !literal:
	case list == "env" && isProxy(name):
		entry["value"] = redact.Address(value)
	case list == "env" && strings.HasSuffix(name, "_VERSION"):
	case list == "env" || list == "httpHeaders" || redact.IsSecretName(name):
		entry["value"] = redact.Mask
	}
}

func isProxy(name string) bool { return strings.HasSuffix(strings.ToLower(name), "proxy") }

func maskField(parent, key, text string) string {
	switch {
	case strings.Contains(strings.ToLower(parent), "label") || strings.HasSuffix(strings.ToLower(parent), "selector"):
		return text // pods and nodes are matched by these
	case redact.IsSecretName(key):
		return redact.Mask
	case parent == "annotations" && !plainAnnotation.MatchString(text) && !judgedAnnotation.MatchString(key):
		return redact.Mask
	case isProxy(key):
		return redact.Address(text)
	}
	return redact.Secrets(text)
}

// MayHoldSecret reports an object, or a part of one, that must not be stored as it is.
func MayHoldSecret(object map[string]any) bool {
	masked, err := Copy(object)
	return err != nil || object["kind"] == "ConfigMap" || !reflect.DeepEqual(masked, object)
}

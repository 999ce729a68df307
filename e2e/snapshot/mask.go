package snapshot

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hopcheck/hopcheck/internal/redact"
)

// masked gives an object or a list as plain JSON values, without the secrets that it may hold.
func masked(value any) (map[string]any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	maskValues("", tree)
	return tree, nil
}

// maskValues works on plain JSON, since containers sit at many places in many kinds.
func maskValues(key string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		name, _ := v["name"].(string)
		harmless := strings.HasSuffix(strings.ToUpper(name), "_PROXY") || strings.HasSuffix(name, "_VERSION")
		if _, literal := v["value"]; literal && (key == "httpHeaders" || (key == "env" && !harmless)) {
			v["value"] = redact.Mask
		}
		for inner, item := range v {
			v[inner] = maskValues(inner, item)
			if _, isText := item.(string); isText && !strings.Contains(strings.ToLower(key), "label") && redact.IsSecretName(inner) {
				v[inner] = redact.Mask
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
		return redact.Log(v)
	}
	return value
}

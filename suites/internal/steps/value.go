package steps

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/mask"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const valueLimit = 500

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// value is a part of an object. It is compared as it is, and shown only masked.
type value struct {
	// path is as CEL writes it after the variable, like .spec.ports[0].
	path       string
	raw, shown any
}

func valueOf(object map[string]any) value {
	shown, _ := mask.Copy(object) // if that fails, nothing is shown
	return value{raw: object, shown: shown}
}

func (v value) at(path expression.Path) value {
	for _, element := range path {
		if index, isIndex := element.(int); isIndex {
			v = v.item(index)
		} else {
			v = v.field(fmt.Sprint(element))
		}
	}
	return v
}

func (v value) field(name string) value {
	raw, _ := v.raw.(map[string]any)
	shown, _ := v.shown.(map[string]any)
	path := v.path + "." + name
	if !identifier.MatchString(name) {
		path = fmt.Sprintf("%s[%q]", v.path, name)
	}
	return value{path: path, raw: raw[name], shown: shown[name]}
}

func (v value) item(index int) value {
	pick := func(list any) any {
		if items, _ := list.([]any); index >= 0 && index < len(items) {
			return items[index]
		}
		return nil
	}
	return value{path: fmt.Sprintf("%s[%d]", v.path, index), raw: pick(v.raw), shown: pick(v.shown)}
}

func (v value) isMasked() bool { return !reflect.DeepEqual(v.raw, v.shown) }

func (v value) describe(variable string) string {
	if v.raw == nil {
		return variable + v.path + " is not set"
	}
	return fmt.Sprintf("%s%s is %s", variable, v.path, v)
}

func (v value) String() string {
	if v.shown == nil {
		return redact.Mask
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.shown) // it came from JSON
	if summary := summarizeConditions(text.String()); summary != "" && strings.HasSuffix(v.path, ".conditions") {
		return redact.Line(summary, 2*valueLimit)
	}
	return redact.Line(text.String(), valueLimit)
}

// summarizeConditions gives "" for JSON that is no list of conditions. As JSON, most of such a list is times.
func summarizeConditions(text string) string {
	var conditions []struct{ Type, Status, Reason string }
	if json.Unmarshal([]byte(text), &conditions) != nil || len(conditions) == 0 || conditions[0].Type == "" {
		return ""
	}
	var words []string
	for _, c := range conditions {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s=%s (%s)", c.Type, c.Status, c.Reason), " ()"))
	}
	return "[" + strings.Join(words, ", ") + "]"
}

// differences gives a line that begins with "-" for each old value that is gone or replaced, and with "+" for each new one.
func differences(old, now value) (lines []string) {
	if reflect.DeepEqual(old.raw, now.raw) {
		return nil
	}
	oldParts, nowParts := old.parts(), now.parts()
	if oldParts != nil && nowParts != nil {
		both := maps.Clone(oldParts)
		maps.Copy(both, nowParts)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			lines = append(lines, differences(oldParts[key], nowParts[key])...)
		}
	}
	// A list that has only changed its order has no part that differs.
	if len(lines) > 0 {
		return lines
	}
	for i, side := range []value{old, now} {
		if side.raw != nil {
			lines = append(lines, fmt.Sprintf("%c %s: %s", "-+"[i], strings.TrimPrefix(side.path, "."), side))
		}
	}
	return lines
}

// parts gives a map's fields, or the items of a list that are told apart by a name or a type. Anything else has none.
func (v value) parts() map[string]value {
	parts := map[string]value{}
	switch raw := v.raw.(type) {
	case map[string]any:
		for name := range raw {
			parts[name] = v.field(name)
		}
		return parts
	case []any:
		for i := range raw {
			item := v.item(i)
			key := fmt.Sprint(item.field("name").raw, item.field("type").raw)
			_, repeated := parts[key]
			if repeated || (item.field("name").raw == nil && item.field("type").raw == nil) {
				return nil
			}
			parts[key] = item
		}
		return parts
	}
	return nil
}

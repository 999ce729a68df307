package strictyaml

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// nodeLimit stops aliases that expand without end.
const nodeLimit = 100_000

func (d *Document) decode(node *yaml.Node, into reflect.Value, path string) {
	if !d.visit(node, path) {
		return
	}
	if _, known := d.lines[path]; !known {
		d.lines[path] = node.Line
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.ShortTag() == "!!null" {
		return
	}
	if into.Type() == reflect.TypeFor[json.RawMessage]() {
		d.decodeRaw(node, into, path)
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, into.Elem(), path)
	case reflect.Struct:
		d.decodeStruct(node, into, path)
	case reflect.Map:
		d.decodeMap(node, into, path)
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			d.fail(node, path, "expected a list; write [a, b], or one \"- item\" to a line")
			return
		}
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decode(item, into.Index(i), fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		if node.Kind != yaml.ScalarNode {
			d.fail(node, path, "expected a single value, not a list or keys")
		} else if advice := setScalar(into, node); advice != "" {
			d.fail(node, path, "%q is not %s", node.Value, advice)
		}
	}
}

// decodeRaw keeps a part of the file whose shape is someone else's, such as a manifest.
func (d *Document) decodeRaw(node *yaml.Node, into reflect.Value, path string) {
	var value any
	var data []byte
	err := node.Decode(&value)
	if err == nil {
		data, err = json.Marshal(value)
	}
	if err != nil {
		d.fail(node, path, "cannot be sent to a cluster (%v); put quotes round keys that are not words", err)
	}
	into.SetBytes(data)
}

func (d *Document) visit(node *yaml.Node, path string) bool {
	if d.visited++; d.visited == nodeLimit {
		d.fail(node, path, "the file expands to more than %d values; remove the aliases that repeat", nodeLimit)
	}
	return d.visited < nodeLimit
}

func (d *Document) decodeStruct(node *yaml.Node, into reflect.Value, path string) {
	var keys []string
	fields := map[string]reflect.Value{}
	for field, value := range into.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		if node.Kind == yaml.ScalarNode && field.Tag.Get("shorthand") != "" {
			d.decode(node, value, join(path, key))
			return
		}
		keys, fields[key] = append(keys, key), value
	}
	if node.Kind != yaml.MappingNode {
		d.fail(node, path, "expected \"key: value\" lines, with keys among: %s", strings.Join(keys, ", "))
		return
	}
	for _, pair := range d.pairs(node, path) {
		key, value := pair[0], pair[1]
		if field, known := fields[key.Value]; known {
			d.lines[join(path, key.Value)] = key.Line
			d.decode(value, field, join(path, key.Value))
		} else {
			d.fail(key, path, "unknown key %q; %s", key.Value, usage.Suggest(key.Value, keys))
		}
	}
}

// decodeMap reads a mapping whose keys are the user's own, such as annotations.
func (d *Document) decodeMap(node *yaml.Node, into reflect.Value, path string) {
	if node.Kind != yaml.MappingNode {
		d.fail(node, path, "expected \"key: value\" lines")
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, pair := range d.pairs(node, path) {
		key, value := pair[0].Value, reflect.New(into.Type().Elem()).Elem()
		d.decode(pair[1], value, join(path, key))
		into.SetMapIndex(reflect.ValueOf(key), value)
	}
}

// pairs gives a mapping's keys and values, with those of `<<` merges first so that its own win.
func (d *Document) pairs(mapping *yaml.Node, path string) [][2]*yaml.Node {
	var merged, own [][2]*yaml.Node
	firstLine := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		line, repeated := firstLine[key.Value]
		switch {
		case !d.visit(key, path):
			return nil
		case repeated:
			d.fail(key, path, "key %q is already set on line %d; keep one of them", key.Value, line)
		case key.ShortTag() == "!!merge" && value.Kind == yaml.AliasNode && value.Alias.Kind == yaml.MappingNode:
			merged = append(merged, d.pairs(value.Alias, path)...)
		default:
			firstLine[key.Value], own = key.Line, append(own, [2]*yaml.Node{key, value})
		}
	}
	return append(merged, own...)
}

// setScalar gives "" on success, and otherwise what the value should have been.
func setScalar(into reflect.Value, node *yaml.Node) string {
	text := strings.TrimSpace(node.Value)
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		span, err := time.ParseDuration(text)
		if err != nil {
			return "a duration; write it like 90s, 5m or 1h30m"
		}
		into.SetInt(int64(span))
	case into.CanInt():
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return "a whole number; write it like 3"
		}
		into.SetInt(number)
	case into.Kind() == reflect.Bool:
		var truth bool
		if node.Decode(&truth) != nil {
			return "true or false; write one of them, without quotes"
		}
		into.SetBool(truth)
	default:
		into.SetString(text)
	}
	return ""
}

func join(path, key string) string {
	return strings.TrimPrefix(path+"."+key, ".")
}

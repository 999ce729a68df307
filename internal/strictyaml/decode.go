package strictyaml

import (
	"cmp"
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
	if own, reads := reflect.TypeAssert[json.Unmarshaler](into.Addr()); reads {
		d.decodeOwn(node, own, path)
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

// decodeOwn is for a type that reads itself, and words its own errors.
func (d *Document) decodeOwn(node *yaml.Node, into json.Unmarshaler, path string) {
	var raw json.RawMessage
	d.decodeRaw(node, reflect.ValueOf(&raw).Elem(), path)
	if raw == nil {
		return
	}
	if err := into.UnmarshalJSON(raw); err != nil {
		d.fail(node, path, "%v", err)
	}
}

func (d *Document) visit(node *yaml.Node, path string) bool {
	d.visited++
	if d.visited == nodeLimit {
		d.fail(node, path, "the file expands to more than %d values; remove the aliases that repeat", nodeLimit)
	}
	return d.visited < nodeLimit
}

func (d *Document) decodeStruct(node *yaml.Node, into reflect.Value, path string) {
	var keys []string
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		if node.Kind != yaml.MappingNode && isShorthand(field, node) {
			d.decodeField(node, into, field, join(path, key))
			return
		}
		keys = append(keys, key)
		fields[key] = field
	}
	if node.Kind != yaml.MappingNode {
		d.fail(node, path, "expected \"key: value\" lines, with keys among: %s", strings.Join(keys, ", "))
		return
	}
	for _, pair := range d.pairs(node, path) {
		key, value := pair[0], pair[1]
		field, known := fields[key.Value]
		if !known {
			d.fail(key, path, "unknown key %q; %s", key.Value, usage.Suggest(key.Value, keys))
			continue
		}
		d.lines[join(path, key.Value)] = key.Line
		d.decodeField(value, into, field, join(path, key.Value))
	}
}

func (d *Document) decodeField(node *yaml.Node, holder reflect.Value, field reflect.StructField, path string) {
	if field.Tag.Get("single") != "" && node.Kind == yaml.ScalarNode && node.ShortTag() != "!!null" {
		node = &yaml.Node{Kind: yaml.SequenceNode, Line: node.Line, Content: []*yaml.Node{node}}
	}
	into := holder.FieldByIndex(field.Index)
	d.decode(node, into, path)
	if field.Tag.Get("verbatim") != "" && len(node.Content) == into.Len() {
		for i, item := range node.Content {
			into.Index(i).SetString(cmp.Or(item.Alias, item).Value)
		}
	}
}

func isShorthand(field reflect.StructField, node *yaml.Node) bool {
	return field.Tag.Get("shorthand") != "" && (node.Kind == yaml.ScalarNode || field.Type.Kind() == reflect.Slice)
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

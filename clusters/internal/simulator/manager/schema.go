package manager

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type props = apiextensionsv1.JSONSchemaProps

// schemaOf gives the fields and types of a Go API type. With it the API server drops an unknown field and
// refuses a value of the wrong type, as it does under the real definition.
func schemaOf(goType reflect.Type) props {
	switch goType {
	case reflect.TypeFor[intstr.IntOrString](), reflect.TypeFor[resource.Quantity]():
		return props{XIntOrString: true}
	case reflect.TypeFor[metav1.Duration]():
		return props{Type: "string", Pattern: `^(0|-?([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$`}
	}
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return props{XPreserveUnknownFields: new(true)}
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return schemaOf(goType.Elem())
	case reflect.Struct:
		return props{Type: "object", Properties: fieldsOf(goType)}
	case reflect.Map:
		return props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Schema: new(schemaOf(goType.Elem()))}}
	case reflect.Slice:
		return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(goType.Elem()))}}
	case reflect.String:
		return props{Type: "string"}
	case reflect.Bool:
		return props{Type: "boolean"}
	}
	// OpenShift's APIs have no floating-point numbers.
	return props{Type: "integer"}
}

func fieldsOf(goType reflect.Type) map[string]props {
	fields := map[string]props{}
	for field := range goType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			maps.Copy(fields, schemaOf(field.Type).Properties)
			continue
		}
		schema := schemaOf(field.Type)
		// Before 1.20 the API server refuses the null that a Go client sends for an empty field.
		schema.Nullable = true
		fields[name] = schema
	}
	return fields
}

// Package manifest reads users' files of Kubernetes objects.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/textfile"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Read gives the objects in YAML or JSON files, in order. A List gives its items.
func Read(files ...string) (objects []*unstructured.Unstructured, err error) {
	for _, file := range files {
		data, err := strictyaml.ReadFile(file, "a file of manifests")
		if err != nil {
			return nil, err
		}
		read, err := decode(data)
		if err != nil {
			return nil, usage.Errorf("%s: %w; give each object apiVersion, kind and metadata.name, with \"---\" between them", file, err)
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

func decode(data []byte) (objects []*unstructured.Unstructured, err error) {
	data, err = textfile.Normalize(data)
	if err != nil {
		return nil, err
	}
	keep := func(item runtime.Object) error {
		object, _ := item.(*unstructured.Unstructured)
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return errors.New("it is not a Kubernetes object")
		}
		objects = append(objects, object)
		return nil
	}
	documents := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for number := 1; ; number++ {
		object := &unstructured.Unstructured{}
		switch err = documents.Decode(&object.Object); {
		case errors.Is(err, io.EOF) && len(objects) == 0:
			return nil, errors.New("it holds no object")
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil, len(object.Object) == 0:
		case object.IsList():
			err = object.EachListItem(keep)
		default:
			err = keep(object)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

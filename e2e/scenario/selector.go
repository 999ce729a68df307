package scenario

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

// Selector is a label selector, as `oc get -l` takes it. A file may also write it as a Service or a Deployment does.
type Selector string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Selector) UnmarshalJSON(data []byte) error {
	parsed, err := parseSelector(data)
	if err != nil {
		return fmt.Errorf("not a label selector: %w; write it like app=web or {app: web}", err)
	}
	*s = Selector(parsed.String())
	return nil
}

func parseSelector(data []byte) (labels.Selector, error) {
	var text string
	var structured metav1.LabelSelector
	var set labels.Set
	switch {
	case json.Unmarshal(data, &text) == nil:
		return labels.Parse(text)
	case yaml.UnmarshalStrict(data, &structured) == nil:
		return metav1.LabelSelectorAsSelector(&structured)
	case yaml.Unmarshal(data, &set) == nil:
		return labels.ValidatedSelectorFromSet(set)
	}
	return nil, errors.New("it is neither text, labels, nor matchLabels and matchExpressions")
}

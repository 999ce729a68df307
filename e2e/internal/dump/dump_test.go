package dump

import (
	"bytes"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const list = `apiVersion: v1
items:
- kind: Pod
  metadata:
    annotations:
      script: |
        a

        - b
    managedFields:
    - fieldsV1:
        f:spec: {}
      manager: oc
    name: a
- kind: Pod
kind: List
`

func TestAListIsReadAnItemAtATime(t *testing.T) {
	document, ok := listToJSON([]byte(list))
	NewWithT(t).Expect(ok).To(BeTrue())
	NewWithT(t).Expect(document).To(MatchJSON(`{"apiVersion":"v1","kind":"List","items":[{"kind":"Pod","metadata":{"annotations":{"script":"a\n\n- b\n"},"name":"a"}},{"kind":"Pod"}]}`))
}

func TestBlankLinesAreNoDocument(t *testing.T) {
	NewWithT(t).Expect(Documents([]byte("\t\n---\n\f\n---\na: 1\n---\n\t"))).To(ConsistOf(MatchJSON(`{"a":1}`)))
}

func TestAStrayIndentLosesNothingSilently(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Documents([]byte("# pasted\n a: 1\nb: 2\n"))).Error().To(MatchError(ContainSubstring("line 3: it is indented less")))
	g.Expect(Documents([]byte("  a: 1\n# pasted\n  b:\n    c: 2\n"))).To(ConsistOf(MatchJSON(`{"a":1,"b":{"c":2}}`)))
}

func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{
		list, "a: 1\nitems:\n- &x 1\n- *x\n", "a: 1\nitems:\n- \"b\n- c\"\n", "$ oc get\n{\"a\": [1}\n---\n- ",
		"a: 1\nitems:\n- b\n# c\n- d\n", "a:\nitems:\n- b: 1\n# c\n  d: 2\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		g := NewWithT(t)
		documents, _ := Documents(text)
		g.Expect(documents).To(Or(BeEmpty(), HaveEach(WithTransform(func(d json.RawMessage) bool { return json.Valid(d) }, BeTrue()))))
		// Where the parser takes the whole, cutting it up must not change it.
		whole, err := yaml.YAMLToJSON(text)
		if pieces, ok := listToJSON(text); ok && err == nil && outdented(text) == 0 && !bytes.Contains(text, []byte("managedFields")) {
			g.Expect(pieces).To(MatchJSON(whole))
		}
	})
}

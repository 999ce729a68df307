package flowyaml

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestWhatFitsALineIsOnOne(t *testing.T) {
	pdb := &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
	}
	long := strings.Repeat("a", width)

	text, err := Marshal(map[string]any{"long": []string{long}, "objects": []any{pdb}}, Comments{"": {"Head."}, "objects[0]": {"A PDB."}})

	NewWithT(t).Expect(text, err).To(Equal("# Head.\nlong:\n- " + long + "\nobjects:\n# A PDB.\n" +
		"- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {selector: {}}}\n"))
}

func TestTextStaysText(t *testing.T) {
	g := NewWithT(t)
	written := map[string][]string{"words": {
		"", "no", "On", "null", "true", "4.10", "0x1f", "a: b", "x\nfaults: [y]", "{a}", "*a", "# b", "a,b",
	}}

	text, err := Marshal(written, Comments{"": {"one\nfaults: [x]\u2028faults: [y]\u0085faults: [z]\x1b"}, "words": {"two\rfaults: [x]"}})

	var read map[string]any
	g.Expect(yaml.UnmarshalStrict([]byte(text), &read), err).To(Succeed())
	g.Expect(read).To(And(HaveLen(1), HaveKeyWithValue("words", HaveExactElements(written["words"]))))
}

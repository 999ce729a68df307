package changed

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyWhatDiffersIsGiven(t *testing.T) {
	type object = *metav1.ObjectMeta
	named := func(namespace, name, version string) object {
		return &metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: version}
	}
	removed, kept, old, madeInCode := named("a", "z", "1"), named("b", "a", "2"), named("b", "c", "3"), named("c", "a", "")
	added, modified, addedLast := named("b", "b", "4"), named("b", "c", "5"), named("d", "a", "6")
	pairs := func(before, after []object) (found [][2]object) {
		for was, is := range Between(before, after) {
			found = append(found, [2]object{was, is})
		}
		return found
	}
	g := NewWithT(t)

	g.Expect(pairs([]object{removed, kept, old, madeInCode}, []object{kept, added, modified, madeInCode, addedLast})).
		To(Equal([][2]object{{removed, nil}, {nil, added}, {old, modified}, {madeInCode, madeInCode}, {nil, addedLast}}))
	g.Expect(pairs([]object{kept, old}, []object{kept})).To(Equal([][2]object{{old, nil}}))
}

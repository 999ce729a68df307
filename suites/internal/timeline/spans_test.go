package timeline

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestSpansAreSetsOfInstants(t *testing.T) {
	g := NewWithT(t)
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	spans := func(seconds ...int) (made Spans) {
		for i := 0; i < len(seconds); i += 2 {
			made = append(made, Span{at(seconds[i]), at(seconds[i+1])})
		}
		return made
	}
	window := Window{From: at(10), To: at(100)}

	covered := window.Spans(Interval{From: at(90)}, Interval{From: at(1), To: at(20)}, Interval{From: at(20), To: at(30)},
		Interval{From: at(22), To: at(25)}, Interval{From: at(50), To: at(50)})

	g.Expect(covered).To(Equal(spans(10, 30, 90, 100)))
	g.Expect(covered.Length()).To(Equal(30 * time.Second))
	g.Expect(window.Whole().Without(covered)).To(Equal(spans(30, 90)))
	g.Expect(covered.Without(spans(12, 14, 16, 95))).To(Equal(spans(10, 12, 14, 16, 95, 100)))
	g.Expect(covered.Within(spans(25, 92))).To(Equal(spans(25, 30, 90, 92)))
}

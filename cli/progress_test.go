package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestProgressIsShownOnlyForWhatTakesAWhile(t *testing.T) {
	for took, want := range map[time.Duration]string{
		time.Second:     "",
		8 * time.Second: "reading (2s)\nreading (7s)\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			stop := showProgress(&out, func() string { return "reading" })
			time.Sleep(took) // the bubble's clock is not the real one
			stop()
			NewWithT(t).Expect(out.String()).To(Equal(want))
		})
	}
}

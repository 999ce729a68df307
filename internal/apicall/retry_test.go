package apicall

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestARefusalIsBorneWhileTheServerStarts(t *testing.T) {
	forbidden := apierrors.NewForbidden(corev1.Resource("nodes"), "", errors.New("no role allows it"))
	for name, server := range map[string]struct {
		away, refusing time.Duration
		final          bool
		within         time.Duration
	}{
		"in the last moment of its start": {refusing: time.Second, within: 5 * time.Second},
		"after an outage":                 {away: 2 * time.Minute, refusing: 45 * time.Second, within: 3 * time.Minute},
		"for good":                        {refusing: time.Hour, final: true, within: 5 * time.Second},
		"for good, after an outage":       {away: time.Minute, refusing: time.Hour, final: true, within: 3 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, began := NewWithT(t), time.Now()
			err := Retry(t.Context(), func(context.Context) error {
				switch {
				case time.Since(began) < server.away:
					return syscall.ECONNREFUSED
				case time.Since(began) < server.away+server.refusing:
					return forbidden
				}
				return nil
			})
			g.Expect(apierrors.IsForbidden(err)).To(Equal(server.final), name)
			g.Expect(err == nil).NotTo(Equal(server.final), name)
			g.Expect(time.Since(began)).To(BeNumerically("<", server.within), name)
		})
	}
}

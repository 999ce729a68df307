package attach

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

// booting gives its answers in turn. With 0 it drops the connection.
func booting(t *testing.T, answers ...int) (*rest.Config, *atomic.Int32) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		status := answers[min(int(asked.Add(1)), len(answers))-1]
		if status == 0 {
			panic(http.ErrAbortHandler)
		}
		response.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}, &asked
}

func TestAServerThatIsAwayIsWaitedFor(t *testing.T) {
	g := NewWithT(t)
	config, asked := booting(t, 0, http.StatusForbidden, http.StatusInternalServerError, http.StatusOK)
	g.Expect(AwaitReady(t.Context(), config, Return)).To(Succeed())
	g.Expect(asked.Load()).To(BeEquivalentTo(4))
}

func TestAServerThatIsNotThereIsNamed(t *testing.T) {
	config, _ := booting(t, http.StatusOK)
	config.Host = "https" + config.Host[len("http"):]
	NewWithT(t).Expect(AwaitReady(t.Context(), config, 0)).To(MatchError(ContainSubstring("cannot read the cluster")))
}

func TestAServerThatStaysUnreadyIsStillRead(t *testing.T) {
	if testing.Short() {
		t.Skip("outwaits the limit")
	}
	config, _ := booting(t, http.StatusInternalServerError)
	NewWithT(t).Expect(AwaitReady(t.Context(), config, 0)).To(Succeed())
}

package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyPoolsThatArePausedForTheUpdateStayBehind(t *testing.T) {
	pool := func(name string, paused bool) string {
		return fmt.Sprintf(`{"kind":"MachineConfigPool","metadata":{"name":%q},"spec":{"paused":%t}}`, name, paused)
	}
	const start = `{"kind":"ClusterVersion","status":{"desired":{"version":"4.20.0"}}}`
	const request = `{"kind":"ClusterVersion","spec":{"desiredUpdate":{"version":"4.21.0"}}}`
	running, paused := pool("worker", false), pool("worker", true)
	for name, c := range map[string]struct{ objects, behind []string }{
		"paused before the request": {[]string{start, running, paused, request, paused}, []string{"worker"}},
		"paused from the start":     {objects: []string{start, paused, request}},
		"another from the start":    {objects: []string{start, running, pool("infra", true), paused, request}},
		"paused in mid-hop":         {objects: []string{start, running, request, paused}},
		"unpaused afterwards":       {objects: []string{start, running, paused, request, running}},
		"never asked to update":     {objects: []string{start, running, paused, start}},
		"the masters":               {objects: []string{start, pool("master", false), pool("master", true), request}},
	} {
		g, file := NewWithT(t), filepath.Join(t.TempDir(), "events.jsonl")
		var events strings.Builder
		for _, object := range c.objects {
			fmt.Fprintf(&events, `{"time":"2026-03-01T10:00:00Z","type":"MODIFIED","object":%s}`+"\n", object)
		}
		g.Expect(os.WriteFile(file, []byte(events.String()), 0o600)).To(Succeed())
		recording, err := Open(file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(recording.PoolsLeftBehind()).To(HaveExactElements(c.behind), name)
	}
}

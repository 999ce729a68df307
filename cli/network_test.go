package cli

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/hopcheck/hopcheck/e2e/report"
)

var timestamp = regexp.MustCompile(`"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ"`)

// network is a loopback proxy between hopcheck and its API server, which goes wrong on cue.
type network struct {
	*httptest.Server
	u          *user
	kubeconfig string
	// skew is how far ahead the cluster's clock seems.
	skew time.Duration

	// failing is the status for the next failures requests. With 0 their connections are dropped.
	failing, failures atomic.Int32
	token, paged      atomic.Int32
	// starting is how often the server has yet to say that it is not ready. Until then it knows no OpenShift kind.
	starting atomic.Int32
	// Watches that were opened before silenced show nothing more.
	silenced, requests, lastEvent atomic.Int64
}

func (u *user) throughAProxy(skew time.Duration) *network {
	config, err := clientcmd.BuildConfigFromFlags("", u.kubeconfig)
	u.Expect(err).NotTo(HaveOccurred())
	n, forward := &network{
		u: u, kubeconfig: filepath.Join(u.dir, "proxied"), skew: skew,
	}, &httputil.ReverseProxy{FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0)}
	forward.Transport, err = rest.TransportFor(config)
	server, _ := url.Parse(config.Host)
	forward.ModifyResponse, forward.Rewrite = n.alter, func(request *httputil.ProxyRequest) {
		request.SetURL(server)
		request.Out.Header.Del("Authorization")
		request.Out.Header.Del("Accept-Encoding")
		if query := request.In.URL.Query(); query.Has("limit") && n.paged.Load() > 0 {
			query.Set("limit", "7")
			request.Out.URL.RawQuery = query.Encode()
		}
	}
	n.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		n.requests.Add(1)
		if n.admits(response, request) {
			forward.ServeHTTP(response, request)
		}
	}))
	n.EnableHTTP2, n.Config.ErrorLog = true, forward.ErrorLog
	n.StartTLS()
	u.t.Cleanup(func() { n.CloseClientConnections(); n.Close() })
	n.expireToken()
	u.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: n.URL, InsecureSkipTLSVerify: true}}, CurrentContext: "c",
		Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"c": {Exec: &clientcmdapi.ExecConfig{
			APIVersion:      "client.authentication.k8s.io/v1",
			Command:         "cat",
			Args:            []string{filepath.Join(u.dir, "token")},
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}},
	}, n.kubeconfig), err).To(Succeed())
	return n
}

func (n *network) expireToken() {
	n.u.write("token", fmt.Sprintf(`{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"t%d"}}`,
		n.token.Load()+1))
	n.token.Add(1)
}

func (n *network) fail(status, requests int32) {
	n.failing.Store(status)
	n.failures.Store(requests)
	n.CloseClientConnections()
}

func (n *network) admits(response http.ResponseWriter, request *http.Request) bool {
	status := int(n.failing.Load())
	switch {
	case request.Header.Get("Authorization") != fmt.Sprint("Bearer t", n.token.Load()):
		response.WriteHeader(http.StatusUnauthorized)
	case request.URL.Path == "/readyz" && n.starting.Add(-1) >= 0:
		response.WriteHeader(http.StatusInternalServerError)
	case n.starting.Load() > 0 && strings.Contains(request.URL.Path, ".openshift.io/"):
		response.WriteHeader(http.StatusNotFound)
	case status == http.StatusGone && !request.URL.Query().Has("watch"), n.failures.Add(-1) < 0:
		return true
	case status == 0:
		panic(http.ErrAbortHandler)
	case status == http.StatusGone:
		fmt.Fprint(response, `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`)
	default:
		response.WriteHeader(status)
	}
	return false
}

func (n *network) alter(response *http.Response) error {
	response.Header.Set("Date", time.Now().Add(n.skew).UTC().Format(http.TimeFormat))
	if !strings.Contains(response.Header.Get("Content-Type"), "json") {
		return nil
	}
	body, opened, watch := response.Body, time.Now().UnixNano(), response.Request.URL.Query().Has("watch")
	altered, out := io.Pipe()
	response.Body = altered
	go func() {
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if watch && len(line) > 0 && !strings.Contains(string(line[:min(len(line), 20)]), "BOOKMARK") {
				n.lastEvent.Store(time.Now().UnixNano())
			}
			if n.skew != 0 {
				line = timestamp.ReplaceAllFunc(line, func(quoted []byte) []byte {
					at, _ := time.Parse(`"`+time.RFC3339+`"`, string(quoted))
					return []byte(`"` + at.Add(n.skew).Format(time.RFC3339) + `"`)
				})
			}
			if !watch || opened > n.silenced.Load() {
				_, _ = out.Write(line) // if the client has gone, so will the server's side
			}
			if err != nil {
				out.CloseWithError(err)
				return
			}
		}
	}()
	return nil
}

func TestABadNetworkChangesNoVerdict(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology single-node")
	n := u.throughAProxy(-20 * time.Minute)
	n.paged.Store(1)
	run := "run --skip-workloads --kubeconfig " + n.kubeconfig

	n.starting.Store(3)
	stdout, _ := u.hopcheck(0, "diagnose --kubeconfig "+n.kubeconfig)
	u.Expect(stdout).To(HavePrefix("converged (4.16.20)"))

	n.starting.Store(3)
	session := u.start(run + " --to 4.16.21 --stall 15s")
	u.Eventually(session.Err, patience).Should(gbytes.Say("converged at 4.16.20"))
	for _, status := range []int32{http.StatusTooManyRequests, 0, http.StatusServiceUnavailable, http.StatusGone} {
		n.expireToken()
		n.fail(status, 60)
		u.Eventually(func() bool { return n.failures.Load() < 0 || session.ExitCode() >= 0 }, patience).Should(BeTrue())
	}
	u.finish(session, 0)
	// By this machine's clock, everything in the cluster would be overdue.
	u.Expect(u.diagnose(0, "_artifacts/adhoc").Time).To(BeTemporally("~", time.Now().Add(n.skew), 5*time.Minute))

	// To watches that have gone silent, a moving cluster looks stalled, and a broken one settled.
	session = u.start(run + " --to 4.16.22 --stall 15s --settle 5s --confirm 1s")
	u.Eventually(session.Err, patience).Should(gbytes.Say(`4.16.22: operators [1-9]/`))
	n.silenced.Store(time.Now().UnixNano())
	u.Eventually(session.Err, patience).Should(gbytes.Say(`awaiting the settle period`))
	n.silenced.Store(time.Now().UnixNano())
	u.oc("adm cordon master-0")
	stdout, _ = u.finish(session, 1)
	u.Expect(root(u.result("adhoc").Causes)).To(Equal("Node/master-0"), "%s", stdout)

	session = u.start(run + " --to 4.16.23 --confirm 1h --stall 20s --timeout 30s")
	u.Eventually(session.Err, patience).Should(gbytes.Say("node-cordoned"))
	n.fail(0, 1<<30)
	stdout, _ = u.finish(session, 3)
	u.Expect(stdout).To(ContainSubstring("the cluster could not be read for"))
	u.Expect(u.result("adhoc")).To(And(HaveField("Verdict", report.Error), HaveField("Causes", BeEmpty())))
}

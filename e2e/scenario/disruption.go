package scenario

import (
	"fmt"
	"net/url"
	"slices"
	"time"
)

// Disruption says what to sample, and how long each may be out in one hop.
type Disruption struct {
	API           Limit[time.Duration] `json:"api,omitzero" jsonschema:"The API server's disruption limit."`
	Workload      Limit[time.Duration] `json:"workload,omitzero" jsonschema:"The test workload's disruption limit."`
	OpenShiftAPI  Limit[time.Duration] `json:"openshift-api,omitzero" jsonschema:"The OpenShift API's disruption limit."`
	OAuthAPI      Limit[time.Duration] `json:"oauth-api,omitzero" jsonschema:"The OAuth API's disruption limit."`
	Console       Limit[time.Duration] `json:"console,omitzero" jsonschema:"The console Route's disruption limit."`
	OAuthRoute    Limit[time.Duration] `json:"oauth-route,omitzero" jsonschema:"The OAuth Route's disruption limit."`
	ImageRegistry Limit[time.Duration] `json:"image-registry,omitzero" jsonschema:"The image registry's disruption limit."`
	MetricsAPI    Limit[time.Duration] `json:"metrics-api,omitzero" jsonschema:"The metrics API's disruption limit."`
	LoadBalancer  Limit[time.Duration] `json:"load-balancer,omitzero" jsonschema:"The disruption limit of workloads.loadBalancer."`
	PodNetwork    Limit[time.Duration] `json:"pod-network,omitzero" jsonschema:"The pod network's disruption limit."`
	DNS           Limit[time.Duration] `json:"dns,omitzero" jsonschema:"Cluster DNS's disruption limit."`
	URLs          []URL                `json:"urls,omitempty" jsonschema:"More to sample. Each replaces a built-in backend of its name."`
	ControlURL    string               `json:"controlURL,omitempty" jsonschema:"A URL outside the cluster. While it does not answer, no outage counts."`
}

// URL is something of the user's to sample.
type URL struct {
	Name     string               `json:"name" jsonschema:"Names its checks."`
	URL      string               `json:"url" jsonschema:"It is up while a GET gives 2xx or 3xx."`
	Insecure bool                 `json:"insecure,omitempty" jsonschema:"Do not verify its certificate."`
	Budget   Limit[time.Duration] `json:"budget,omitzero" jsonschema:"How long it may be out."`
}

func (d Disruption) check(reject rejecter) {
	d.API.check("disruption.api", reject)
	d.Workload.check("disruption.workload", reject)
	d.OpenShiftAPI.check("disruption.openshift-api", reject)
	d.OAuthAPI.check("disruption.oauth-api", reject)
	d.Console.check("disruption.console", reject)
	d.OAuthRoute.check("disruption.oauth-route", reject)
	d.ImageRegistry.check("disruption.image-registry", reject)
	d.MetricsAPI.check("disruption.metrics-api", reject)
	d.LoadBalancer.check("disruption.load-balancer", reject)
	d.PodNetwork.check("disruption.pod-network", reject)
	d.DNS.check("disruption.dns", reject)
	if d.ControlURL != "" {
		checkURL("disruption.controlURL", d.ControlURL, reject)
	}
	taken := []string{"api", "workload"}
	for i, backend := range d.URLs {
		at := fmt.Sprintf("disruption.urls[%d]", i)
		if !namePattern.MatchString(backend.Name) || slices.Contains(taken, backend.Name) {
			reject(at+".name", fmt.Sprintf("%q is taken or is not a name; use letters, digits, dots and dashes", backend.Name))
		}
		taken = append(taken, backend.Name)
		checkURL(at+".url", backend.URL, reject)
		backend.Budget.check(at+".budget", reject)
	}
}

func isHTTP(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func checkURL(at, text string, reject rejecter) {
	if !isHTTP(text) {
		reject(at, "not a URL; write it like https://shop.example.com/health") // the value may hold a password
	}
}

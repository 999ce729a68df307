package scenario

import (
	"fmt"
	"net/url"
	"slices"
	"time"
)

// Disruption says what to sample, and how long each may be out in one hop.
type Disruption struct {
	API        Limit[time.Duration] `json:"api,omitzero" jsonschema:"The API server's disruption limit."`
	Workload   Limit[time.Duration] `json:"workload,omitzero" jsonschema:"The test workload's disruption limit."`
	URLs       []URL                `json:"urls,omitempty" jsonschema:"More to sample."`
	ControlURL string               `json:"controlURL,omitempty" jsonschema:"A URL outside the cluster. While it does not answer, no outage counts."`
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

// Package baseline gives what OpenShift's own CI, openshift/origin, has measured on clusters like a given one.
package baseline

import (
	"fmt"
	"slices"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

// Line is a default limit, with the words that say where it is from.
type Line struct {
	Limit  time.Duration
	Source string
	// ByDesign is true if the line was measured on clusters that cannot upgrade without an outage.
	ByDesign bool
}

type hopLength struct {
	Name  string        `json:"name"`
	Shape Shape         `json:"shape"`
	Limit time.Duration `json:"limit"`
}

// series is what origin has measured of one of its backends, and which of ours that holds for.
type series struct {
	Origin   string   `json:"origin"`
	Backends []string `json:"backends"`
	// ServedByAPI is true if they are out whenever the API server is.
	ServedByAPI bool     `json:"servedByAPI"`
	Figures     []figure `json:"figures"`
}

type figure struct {
	Name  string        `json:"name"`
	Shape Shape         `json:"shape"`
	Hop   string        `json:"hop"`
	Runs  int           `json:"runs"`
	P99   time.Duration `json:"p99"`
}

var (
	hopLengths = sync.OnceValue(func() []hopLength { return Embedded[hopLength]("durations") })
	outages    = sync.OnceValue(func() []series { return Embedded[series]("disruption") })
)

// Embedded reads one of the lists that were taken from origin. They are part of the program, so a bad one is a bug.
func Embedded[T any](name string) (list []T) {
	data, err := fixtures.Read("origin", name)
	if err == nil {
		err = strictyaml.Decode(name+".yaml", data, &list).Err()
	}
	if err != nil {
		panic(err)
	}
	return list
}

// HopLength gives the time in which origin expects a hop to finish.
func HopLength(cluster Shape) Line {
	// The last one fits all.
	i := slices.IndexFunc(hopLengths(), func(length hopLength) bool { return length.Shape.fits(cluster) })
	return Line{Limit: hopLengths()[i].Limit, Source: "origin's limit for " + hopLengths()[i].Name}
}

// Outage gives how long origin lets a backend be out in one hop.
func Outage(backend string, cluster Shape) Line {
	for _, measured := range outages() {
		i := slices.IndexFunc(measured.Figures, func(f figure) bool { return f.Shape.fits(cluster) })
		if i < 0 || !slices.Contains(measured.Backends, backend) {
			continue
		}
		f := measured.Figures[i]
		return Line{
			Limit: withGrace(f.P99, cluster.Topology),
			Source: fmt.Sprintf(
				"origin's limit for %s, where %s had a P99 of %v in %d hops from %s", f.Name, measured.Origin, f.P99, f.Runs, f.Hop),
			ByDesign: f.Shape.Topology == configv1.SingleReplicaTopologyMode,
		}
	}
	return Line{Limit: 5 * time.Second, Source: "the default for a backend that openshift/origin has not measured"}
}

// ServedByAPI reports whether a backend is out whenever the API server is.
func ServedByAPI(backend string) bool {
	return slices.ContainsFunc(outages(), func(s series) bool { return s.ServedByAPI && slices.Contains(s.Backends, backend) })
}

// withGrace adds to a P99 what origin adds: some seconds or a share, whichever is more.
func withGrace(p99 time.Duration, topology configv1.TopologyMode) time.Duration {
	grace, percent := 5*time.Second, time.Duration(20)
	switch topology {
	case configv1.SingleReplicaTopologyMode:
		grace, percent = 10*time.Second, 40
	case configv1.DualReplicaTopologyMode:
		grace, percent = time.Minute, 40
	}
	p99 = max(p99, time.Second)
	return (p99 + max(grace, p99*percent/100)).Round(time.Second)
}

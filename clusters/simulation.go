package clusters

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// planSimulation gives the simulated OpenShift to make, and the releases that it will run.
func planSimulation(s *scenario.Scenario, lease Lease, seed uint64) (clusterspec.Spec, []release.Version, error) {
	spec := clusterspec.Spec{
		Name: lease.name(), Cluster: s.Cluster, Faults: s.Faults,
		Seed: cmp.Or(seed, rand.Uint64N(1_000_000)+1), Images: map[string]string{},
	}
	if s.From == "" {
		return spec, nil, usage.Errorf("a new cluster needs a version to install; give --from, or \"from:\" in the scenario")
	}
	if _, err := release.ParseRelease(s.From); err != nil {
		return spec, nil, usage.Mark(err)
	}
	var versions []release.Version
	for _, hop := range append([]scenario.Hop{{To: s.From}}, s.Path...) {
		hops := []scenario.Hop{hop}
		switch {
		case !hop.OfCluster() || hop.To == scenario.Multi:
			continue
		case hop.To == scenario.Latest && hop.Channel == "":
			hops[0].To = versions[len(versions)-1].Minor().String()
		case hop.To == scenario.Latest:
			hops[0].To = versions[len(versions)-1].Minor().Successors()[0].String()
		}
		if hop.Midway != nil && hop.Midway.Retarget != "" && hop.Midway.Retarget != scenario.Latest {
			hops = append(hops, scenario.Hop{To: hop.Midway.Retarget})
		}
		for _, hop := range hops {
			version, err := versionOf(hop, &spec)
			if err != nil {
				return spec, nil, err
			}
			versions = append(versions, version)
		}
	}
	spec.Version = versions[0].String()
	if !versions[0].Exact() {
		spec.Version += ".0"
	}
	if spec.Arbiters() > 0 && !versions[0].Minor().AtLeast(4, 19) {
		return spec, nil, usage.Errorf("OpenShift %s cannot be installed with an arbiter; start from 4.19 or later", versions[0].Minor())
	}
	_, err := ledger.FolderOf(spec.Name)
	err = errors.Join(err, takeFaults(&spec), s.Cluster.Validate())
	return spec, versions, err
}

// versionOf gives a hop's version, and makes sure that the cluster will know its release.
func versionOf(hop scenario.Hop, spec *clusterspec.Spec) (release.Version, error) {
	target, err := hop.Release()
	if err != nil {
		return release.Version{}, usage.Mark(err)
	}
	version := target.Version
	if version.IsZero() {
		held, known := spec.VersionOf(target.Image)
		version, err = release.Parse(held)
		if !known || err != nil {
			return version, usage.Errorf("the simulated OpenShift pulls nothing, so it cannot tell which version %s is; "+
				"write the image as NAME:VERSION@DIGEST, or give the hop a \"version:\"", target.Image)
		}
	}
	if _, known := version.Minor().Kubernetes(); !known {
		return version, usage.Errorf("%s is not an OpenShift 4 or 5 version; "+
			"give one such as 4.17.5, or use --provider kind for Kubernetes", version)
	}
	switch {
	case target.Image != "":
		spec.Images[target.Image] = version.String()
	case version.Exact() && len(hop.AcceptRisks) > 0:
		spec.Risky = append(spec.Risky, version.String())
	case version.Exact():
		spec.Releases = append(spec.Releases, version.String())
	}
	return version, nil
}

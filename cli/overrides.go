package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// scenarios loads the named scenarios, or makes one from the flags, and gives their cells with the flags applied.
func (f *runFlags) scenarios(command *cobra.Command, names []string) ([]*scenario.Scenario, error) {
	if err := f.checkVersions(); err != nil {
		return nil, err
	}
	var scenarios []*scenario.Scenario
	var problems []error
	for _, name := range names {
		s, err := scenario.Load(name)
		if _, notVersion := release.Parse(name); err != nil && notVersion == nil {
			err = usage.Errorf("%s is a version, not a scenario; to upgrade to it, write --to %[1]s", name)
		}
		scenarios, problems = append(scenarios, s), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		if len(f.to) == 0 && f.options.Observe {
			f.to = []string{scenario.Latest}
		} else if len(f.to) == 0 {
			return nil, usage.Errorf("nothing to run; give --to VERSION, or a scenario from `hopcheck list scenarios`")
		}
		scenarios = []*scenario.Scenario{{APIVersion: scenario.APIVersion, Name: "adhoc"}}
	}
	var cells []*scenario.Scenario
	for _, s := range scenarios {
		f.narrowMatrix(s)
		for _, cell := range s.Cells() {
			f.cluster.apply(command, cell)
			if err := cell.CheckReaim(f.to); err != nil && len(f.to) > 0 {
				return nil, fmt.Errorf("--to: %w", err)
			}
			f.apply(cell)
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

// narrowMatrix leaves a matrix one value on each axis that a flag sets.
func (f *runFlags) narrowMatrix(s *scenario.Scenario) {
	switch m := s.Matrix; {
	case m == nil:
		return
	case f.from != "" && len(f.to) > 0:
		m.Paths = nil
	}
	if f.cluster.topology != "" && len(s.Matrix.Topologies) > 0 {
		s.Matrix.Topologies = []scenario.Topology{scenario.Topology(f.cluster.topology)}
	}
	if f.cluster.platform != "" && len(s.Matrix.Platforms) > 0 {
		s.Matrix.Platforms = []string{f.cluster.platform}
	}
}

// apply overrides a scenario's values with those of the flags.
func (f *runFlags) apply(s *scenario.Scenario) {
	if f.from != "" || f.anyStart {
		s.From = f.from
	}
	if len(f.to) > 0 {
		s.Reaim(f.to)
	}
	if given := f.cluster.kubeconfig; given.HostedCluster+given.ROSACluster != "" {
		s.Cluster.Topology, s.Cluster.Workers = scenario.Hosted, nil
	}
	if s.Cluster.Topology == "" && clusters.IsHosted(f.options.Provider) {
		s.Cluster.Topology = scenario.Hosted
	}
	for i := range s.Path {
		hop := &s.Path[i]
		if !hop.OfCluster() {
			continue
		}
		hop.AcceptRisks = append(hop.AcceptRisks, f.hop.AcceptRisks...)
		hop.ControlPlaneOnly = hop.ControlPlaneOnly || f.hop.ControlPlaneOnly
		hop.Channel = cmp.Or(f.hop.Channel, hop.Channel)
		hop.Force = hop.Force || f.hop.Force
		hop.AllowNotRecommended = hop.AllowNotRecommended || f.hop.AllowNotRecommended
		hop.AckAdminGates = hop.AckAdminGates || f.hop.AckAdminGates
	}
	if f.hop.ControlPlaneOnly && s.Cluster.Topology != scenario.Hosted && !f.options.Observe && len(s.Path[len(s.Path)-1].Unpause) == 0 {
		s.Path = append(s.Path, scenario.Hop{Unpause: []string{scenario.AllPools}})
	}
	s.Workloads.Skip = s.Workloads.Skip || f.workloads.Skip
	s.Workloads.Image = cmp.Or(f.workloads.Image, s.Workloads.Image)
	s.KnownIssues = cmp.Or(f.knownIssues, s.KnownIssues)
	s.Rules = cmp.Or(f.rules, s.Rules)
	s.Timings = overrideTimings(f.timings, s.Timings)
}

// overrideTimings lays the flags' timings over a scenario's own.
func overrideTimings(given, own scenario.Timings) scenario.Timings {
	return scenario.Timings{
		Settle:  cmp.Or(given.Settle, own.Settle),
		Confirm: cmp.Or(given.Confirm, own.Confirm),
		Accept:  cmp.Or(given.Accept, own.Accept),
		Stall:   cmp.Or(given.Stall, own.Stall),
		Timeout: cmp.Or(given.Timeout, own.Timeout),
	}
}

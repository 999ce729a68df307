package clusters

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hopcheck/hopcheck/clusters/internal/installer"
	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Installer provides a real OpenShift cluster, made by openshift-install, hcp, rosa or the user's own commands.
type Installer struct {
	Lease
	// File says which tool to run, and how.
	File string
}

// Name implements Provider.
func (Installer) Name() string { return "installer" }

// Check implements Provider.
func (i Installer) Check(s *scenario.Scenario) error {
	_, err := i.plan(s)
	return err
}

func (i Installer) plan(s *scenario.Scenario) (ledger.Record, error) {
	if i.File == "" {
		return ledger.Record{}, usage.Errorf("say how to install the cluster with --installer FILE")
	}
	config, home, err := installer.Load(i.File)
	err = errors.Join(err, refuseFaults(s, "leave out --fault"))
	if err != nil {
		return ledger.Record{}, err
	}
	var from release.Release
	if s.From != "" {
		from, err = release.ParseRelease(s.From)
		if err != nil {
			return ledger.Record{}, usage.Mark(err)
		}
	}
	spec := clusterspec.Spec{Name: i.name(), Version: from.String(), Cluster: s.Cluster}
	switch hosted := config.Hosted(); {
	case hosted && cmp.Or(s.Cluster.Topology, scenario.Hosted) == scenario.Hosted:
		spec.Cluster.Topology = scenario.Hosted
	case hosted || (config.Tool == installer.OpenShiftInstall && s.Cluster.Topology == scenario.Hosted):
		return ledger.Record{}, usage.Errorf("%s cannot make a %s cluster; change the topology or the tool",
			config.Tool, s.Cluster.Topology)
	}
	if config.Tool == installer.ROSA {
		for _, hop := range s.Path {
			err = errors.Join(err, hop.CheckROSA())
		}
	}
	folder, nameErr := ledger.FolderOf(spec.Name)
	return ledger.Record{Spec: spec, Installer: &installer.Cluster{Config: config, Home: home, Facts: installer.Facts{
		Name:       randomName("hc-"),
		Version:    from.Version.String(),
		Image:      from.Image,
		Dir:        folder.Path("install"),
		Kubeconfig: folder.Kubeconfig(),
		Masters:    spec.Masters(), Arbiters: spec.Arbiters(), Workers: spec.Workers(), FIPS: s.Cluster.FIPS, Proxy: s.Cluster.Proxy,
		NodeUpgrade: s.Cluster.NodeUpgrade, EncryptEtcd: s.Cluster.EncryptEtcd,
	}}}, errors.Join(err, nameErr)
}

// InstallerCheck is the answer of Installer.DryRun: what the installer would run for a scenario, and what would make it fail.
type InstallerCheck struct {
	// Tool is the tool's name, and its version if it tells one.
	Tool string
	// Commands make the cluster and then destroy it. Their secrets are masked, and each run picks another name for the cluster.
	Commands []string
	// Notes say what of the scenario the tool cannot make.
	Notes []string
	// Problems would each make the install or the destroy fail. Provide refuses to begin while there is one.
	Problems []error
}

// DryRun checks the tool, its version and its inputs, as Provide does first. It creates nothing.
func (i Installer) DryRun(ctx context.Context, s *scenario.Scenario, progress func(step string)) InstallerCheck {
	record, err := i.plan(s)
	if record.Installer == nil {
		return InstallerCheck{Problems: []error{err}}
	}
	plan := InstallerCheck(record.Installer.Check(ctx, s.Path, progress))
	if err != nil {
		plan.Problems = append(plan.Problems, err)
	}
	return plan
}

// Provide implements Provider.
func (i Installer) Provide(ctx context.Context, s *scenario.Scenario, logs string, progress func(string)) (*Cluster, error) {
	record, err := i.plan(s)
	if err != nil {
		return nil, err
	}
	checked := record.Installer.Check(ctx, s.Path, progress)
	if err := errors.Join(checked.Problems...); err != nil {
		return nil, err
	}
	m, err := i.open(record, logs)
	if err != nil {
		return nil, err
	}
	m.progress = progress
	log := logIn(cmp.Or(logs, string(m.Folder)), "install")
	progress(fmt.Sprintf("installing cluster %s as %s, with %s; its output goes to %s",
		m.Name(), record.Installer.Facts.Name, checked.Tool, log.Path))
	cluster := m.cluster(record.Installer.Create(ctx, log, progress))
	cluster.Notes = checked.Notes
	return cluster, nil
}

// IsHosted reports whether a provider gives a cluster with a hosted control plane, whatever the scenario says.
func IsHosted(provider Provider) bool {
	switch provider := provider.(type) {
	case Installer:
		config, _, err := installer.Load(provider.File)
		return err == nil && config.Hosted()
	case Kubeconfig:
		_, record, _ := provider.recorded()
		return provider.HostedCluster+provider.ROSACluster != "" || (record.Installer != nil && record.Installer.Config.Hosted())
	}
	return false
}

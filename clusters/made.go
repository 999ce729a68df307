package clusters

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/clusters/internal/installer"
	"github.com/hopcheck/hopcheck/clusters/internal/kind"
	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/supervisor"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/tool"
)

const defaultTTL = 8 * time.Hour

// Lease is what every provider that makes a cluster records about it first.
type Lease struct {
	// ClusterName names the cluster. The default is a random one.
	ClusterName string
	// TTL is how long until Prune may remove the cluster, if no run holds it. The default is 8 hours.
	TTL time.Duration
}

func randomName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:8]) }

func (l Lease) name() string { return cmp.Or(l.ClusterName, randomName("run-")) }

// made is a recorded cluster that this process has claimed.
type made struct {
	ledger.Folder
	record ledger.Record
	claim  io.Closer
	// logs is the folder for the tools' logs, or "".
	logs string
	// progress is told of an installer's waits.
	progress func(step string)
	// supervisor is set while this process holds the cluster's supervisor.
	supervisor *supervisor.Handle
}

func (l Lease) open(record ledger.Record, logs string) (m *made, err error) {
	record.SchemaVersion, record.Created = 1, time.Now().UTC()
	record.Expires = record.Created.Add(cmp.Or(l.TTL, defaultTTL))
	m = &made{record: record, logs: logs}
	m.Folder, m.claim, err = ledger.Open(record)
	return m, err
}

func logIn(dir, name string) *tool.Log {
	if dir == "" {
		return &tool.Log{}
	}
	return &tool.Log{Path: filepath.Join(dir, name+".log")}
}

// cluster hands the cluster over, however far its install came.
func (m *made) cluster(installFailure error) *Cluster {
	cluster := &Cluster{InstallFailure: installFailure, Name: m.Name(), Kubeconfig: m.Kubeconfig(), Release: m.release}
	config, err := Kubeconfig{Path: m.Kubeconfig()}.Config()
	cluster.Config = config
	if err != nil && installFailure == nil {
		cluster.InstallFailure = errors.New(err.Error()) // it is no mistake of the user's
	}
	addUpgradeTools(cluster, m.record, m.logs)
	return cluster
}

// addUpgradeTools adds the means of upgrading that only a cluster's maker knows of.
func addUpgradeTools(cluster *Cluster, record ledger.Record, logs string) {
	switch installed := record.Installer; {
	case record.Kind != nil && record.Spec.Kubernetes():
		cluster.Machines = faultyMachines{Machines: kind.Machines{Cluster: record.Kind, Log: logIn(logs, "kubeadm")}, record: record}
	case installed != nil && installed.Config.Tool == installer.ROSA:
		cluster.ROSA = &ROSA{Program: installed.Program(), Cluster: installed.Facts.Name, Log: logIn(logs, "rosa").Path}
	case installed != nil:
		cluster.HostedCluster = installed.Hosted()
	}
}

func (m *made) release(ctx context.Context, keep bool) error {
	if !keep {
		return m.destroy(ctx)
	}
	defer m.claim.Close()
	m.record.Kept = true
	return errors.Join(m.Save(m.record), m.supervisor.Keep())
}

// destroy deletes the record last, and only if all else is gone.
func (m *made) destroy(ctx context.Context) error {
	defer m.claim.Close()
	m.supervisor.Drop(ctx)
	err := supervisor.Stop(ctx, m.Folder)
	if cluster := m.record.Kind; cluster != nil {
		if failure := cluster.Delete(m.Kubeconfig(), logIn(m.logs, "kind")); failure != nil {
			err = errors.Join(err, fmt.Errorf("%w\nthe command is: %s", failure, cluster.DeleteCommand(m.Kubeconfig())))
		}
	}
	if cluster := m.record.Installer; cluster != nil {
		err = errors.Join(err, cluster.Destroy(ctx, logIn(m.logs, "destroy"), m.progress))
	}
	if err == nil {
		return os.RemoveAll(string(m.Folder))
	}
	m.record.DestroyFailure = redact.Line(err.Error(), 1000)
	return errors.Join(fmt.Errorf("cluster %[1]s may still exist, so %[2]s is kept: "+
		"%[3]w\nto finish the job, run: hopcheck cluster down %[1]s",
		m.Name(), m.Folder, err), m.Save(m.record))
}

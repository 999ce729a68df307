package probe

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// Outlook says whether a probe would work.
type Outlook struct {
	// Name is a backend's, or "alerts".
	Name string
	// Obstacle says why it would not, or is "".
	Obstacle string
	// Needs is empty for a probe that the cluster or the scenario does not have.
	Needs []change.Permission
}

// Survey gives the outlook of each probe, and only reads. It asks once for what is there already, all side by side.
// What a run would install cannot be tried.
func Survey(
	ctx context.Context, config *rest.Config, cluster *snapshot.Snapshot, s *scenario.Scenario, workloads workload.Layout, progress func(string),
) []Outlook {
	defer wait.Announce(progress, 2*sampleLimit, "the backends and Prometheus to answer")()
	all := targets{config: config, cluster: cluster, confirm: sampleLimit, workloads: workloads}
	subjects := Subjects(s.Disruption)
	outlooks := make([]Outlook, len(subjects))
	var asking sync.WaitGroup
	for i, subject := range subjects {
		asking.Go(func() { outlooks[i] = all.of(subject).outlook(ctx, subject.Name) })
	}
	alerts := alertsOutlook(ctx, config, cluster, s)
	asking.Wait()
	return append(outlooks, alerts)
}

func outlookOf(name string, needs []change.Permission, err error) Outlook {
	if _, lacked := errors.AsType[absentError](err); lacked {
		return Outlook{Name: name, Obstacle: err.Error()}
	}
	if err != nil {
		return Outlook{Name: name, Obstacle: err.Error(), Needs: needs}
	}
	return Outlook{Name: name, Needs: needs}
}

func (t target) outlook(ctx context.Context, name string) Outlook {
	if t.obstacle != "" {
		return Outlook{Name: name, Obstacle: t.obstacle}
	}
	if t.installed {
		return Outlook{Name: name, Needs: t.needs}
	}
	var err error
	for _, w := range t.ways {
		limited, cancel := context.WithTimeout(ctx, sampleLimit)
		err = w.try(limited, &Backend{})
		cancel()
		if err == nil {
			break
		}
	}
	return outlookOf(name, t.needs, err)
}

func alertsOutlook(ctx context.Context, config *rest.Config, cluster *snapshot.Snapshot, s *scenario.Scenario) Outlook {
	const name = "alerts"
	if s.Invariants.CriticalAlerts.Skip {
		return Outlook{Name: name, Obstacle: "the scenario skips it"}
	}
	ctx, cancel := context.WithTimeout(ctx, sampleLimit)
	defer cancel()
	query := way{find: func(ctx context.Context) (Backend, error) {
		backend, err := findPrometheus(ctx, config, cluster)
		backend.URL += "api/v1/query?query=1"
		return backend, err
	}}
	err := query.try(ctx, &Backend{})
	if cluster.Version() == nil {
		var needs []change.Permission
		if service := operatedPrometheus(cluster); service != nil {
			needs = append(needs, proxyTo(service.Namespace, service.Name+operatedPort))
		}
		return outlookOf(name, needs, err)
	}
	// Without a token, a refusal shows that the querier can be reached and that its certificate is trusted.
	if status, _ := errors.AsType[badStatus](err); status.refusal() {
		err = nil
	}
	return outlookOf(name, []change.Permission{
		readRoute(querierRoute()),
		{Verb: "get", Resource: corev1.Resource("configmaps"), Namespace: platform.GatesNamespace, Name: platform.IngressCertName},
		{
			Verb: "create", Resource: corev1.Resource("serviceaccounts"), Subresource: "token",
			Namespace: platform.MonitoringNamespace, Name: platform.PrometheusAccount,
		},
	}, err)
}

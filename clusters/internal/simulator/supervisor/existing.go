package supervisor

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// existingPlane is a control plane that someone else runs, at one version. It cannot reach our kubelets' logs.
type existingPlane struct {
	kubeconfig string
	config     *rest.Config
}

func newExistingPlane(kubeconfig string) (*existingPlane, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return &existingPlane{kubeconfig: kubeconfig, config: config}, nil
}

func (p *existingPlane) Config() *rest.Config                         { return rest.CopyConfig(p.config) }
func (p *existingPlane) Kubeconfig() string                           { return p.kubeconfig }
func (*existingPlane) Kubelets() (int, *http.ServeMux)                { return 1, http.NewServeMux() }
func (*existingPlane) Prepare(context.Context, release.Version) error { return nil }
func (*existingPlane) MoveTo(context.Context, release.Version) error  { return nil }
func (*existingPlane) ReleaseScheduler() error                        { return nil }

package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const engineVariable = "KIND_EXPERIMENTAL_PROVIDER"

// FindEngine gives the container engine to use. A client without its daemon does not count.
func FindEngine(ctx context.Context) (string, error) {
	engines := []string{"docker", "podman"}
	switch chosen := os.Getenv(engineVariable); chosen {
	case "":
	case "docker", "podman":
		engines = []string{chosen}
	default:
		return "", usage.Errorf("%s is %q; set it to docker or podman", engineVariable, chosen)
	}
	var failures []error
	for _, engine := range engines {
		_, err := tool.Command{Args: []string{engine, "info"}}.Output(ctx)
		if err == nil {
			return engine, nil
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("kind needs a container engine; install and start %s, or use --provider local:\n%w",
		strings.Join(engines, " or "), errors.Join(failures...))
}

func (c *Cluster) engine(log *tool.Log, args ...string) tool.Command {
	return tool.Command{Args: append([]string{c.Engine}, args...), Log: log}
}

func (c *Cluster) provider(log *tool.Log) *kindcluster.Provider {
	engine := kindcluster.ProviderWithDocker()
	if c.Engine == "podman" {
		engine = kindcluster.ProviderWithPodman()
	}
	return kindcluster.NewProvider(engine, kindcluster.ProviderWithLogger(logger{log: log}))
}

// logger passes on what kind says at its usual level. At higher ones it prints kubeadm's tokens.
type logger struct {
	log   *tool.Log
	level kindlog.Level
}

func (l logger) V(level kindlog.Level) kindlog.InfoLogger { return logger{l.log, level} }
func (l logger) Enabled() bool                            { return l.level == 0 }
func (l logger) Warn(message string)                      { l.Info(message) }
func (l logger) Error(message string)                     { l.Info(message) }
func (l logger) Warnf(format string, args ...any)         { l.Infof(format, args...) }
func (l logger) Errorf(format string, args ...any)        { l.Infof(format, args...) }
func (l logger) Infof(format string, args ...any)         { l.Info(fmt.Sprintf(format, args...)) }

func (l logger) Info(message string) {
	if l.Enabled() {
		l.log.Print(strings.TrimSpace(message))
	}
}

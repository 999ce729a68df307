package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/cli/internal/difftext"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// kubeconfigSizeLimit spares a large capture from being parsed as a kubeconfig.
const kubeconfigSizeLimit = 4 << 20

func diffCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two clusters, live or captured",
		Long: `Compare the configuration, status, CRDs, operators, platform workloads and versions of two clusters. Generated names,
timestamps and other values that always differ are ignored. This command changes nothing.

A and B are each one of:
  - a must-gather or another capture, as a file, a folder or an archive (use - for standard input)
  - the folder of a hopcheck run
  - a kubeconfig file; write kubeconfig:FILE if it uses a credential plugin
  - context:NAME, for a context in the kubeconfig that oc would use

Exit codes: 0 no difference, 1 differences, 2 bad usage or input, 3 no answer.`,
		Example: `  hopcheck diff upgraded/auth/kubeconfig fresh/auth/kubeconfig
  hopcheck diff must-gather.tar.gz context:fresh -o markdown
  hopcheck diff _artifacts/born-in-4.1 $(hopcheck cluster up fresh --version 4.5.40 --platform AWS --workers 2)`,
		Args: needsArgs(cobra.ExactArgs(2), "two clusters, each as a capture or a kubeconfig"),
	}
	command.Flags().BoolVar(&all, "all", false,
		"also list the images and versions that differ only because the releases do, and show long values in full")
	output := outputFlag(command, markdownFormat)

	command.RunE = func(command *cobra.Command, sources []string) error {
		if sources[0] == "-" && sources[1] == "-" {
			return usage.Errorf("only one of A and B can be standard input; save the other to a file")
		}
		var sides [2]*diff.Cluster
		var readers errgroup.Group
		for i, source := range sources {
			readers.Go(func() (err error) {
				sides[i], err = readSide(command, source)
				return err
			})
		}
		err := readers.Wait()
		if err != nil {
			return err
		}
		result := diff.Compare(sides[0], sides[1])
		switch out := command.OutOrStdout(); output.value {
		case jsonFormat:
			err = render.JSON(out, result)
		case markdownFormat:
			_, err = fmt.Fprint(out, difftext.Markdown(result, all))
		default:
			_, err = fmt.Fprint(out, difftext.Text(result, all))
		}
		if err != nil {
			return err
		}
		return map[diff.Verdict]exitCode{diff.Different: exitFailed, diff.Unknown: exitNoAnswer}[result.Verdict]
	}
	return command
}

func readSide(command *cobra.Command, source string) (*diff.Cluster, error) {
	var kubeconfig clusters.Kubeconfig
	prefix, rest, _ := strings.Cut(source, ":")
	switch {
	case prefix == "context" && rest != "":
		kubeconfig.Context = rest
	case prefix == "kubeconfig" && rest != "":
		kubeconfig.Path = rest
	case isKubeconfig(source):
		kubeconfig.Path = source
	default:
		return diff.ReadCapture(command.Context(), command.InOrStdin(), source)
	}
	config, err := kubeconfig.Config()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	// The file may have been sent as a capture, so it gets to run a program or send a local token only if the user says what it is.
	if kubeconfig.Path == source && (config.ExecProvider != nil || config.AuthProvider != nil || config.BearerTokenFile != "") {
		const untrusted = "%s is a kubeconfig with a credential plugin or a token file; if you trust it, give it as kubeconfig:%[1]s"
		return nil, usage.Errorf(untrusted, source)
	}
	cluster, err := diff.ReadLive(command.Context(), config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; check that `oc get nodes` works with this kubeconfig", source, err)
	}
	return cluster, nil
}

// isKubeconfig reads only a regular file, since a pipe can be read just once.
func isKubeconfig(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > kubeconfigSizeLimit {
		return false
	}
	file, err := clientcmd.LoadFromFile(path)
	return err == nil && len(file.Clusters) > 0
}

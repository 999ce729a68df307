package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/prow"
)

// applyProwDefaults fills in, in an OpenShift CI step, what the flags leave open.
func (f *runFlags) applyProwDefaults(command *cobra.Command) error {
	step, err := prow.Read()
	if err != nil {
		return err
	}
	for name, value := range step.Proxy {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	flags := command.Flags()
	chosen := slices.ContainsFunc([]string{"provider", "installer", "node-image"}, flags.Changed) &&
		f.cluster.provider.value != kubeconfigProvider
	if !chosen && !flags.Changed("kubeconfig") && step.Kubeconfig != "" {
		fmt.Fprintln(command.ErrOrStderr(), "this is a Prow step, so hopcheck upgrades the step's cluster:", step.Kubeconfig)
		err = flags.Set("kubeconfig", step.Kubeconfig)
	}
	if len(step.Targets) > 0 && len(f.to) == 0 && (flags.Changed("kubeconfig") || flags.Changed("installer")) {
		// CI's payloads are not signed, so origin forces them too.
		f.hop.Force = !f.options.Observe
		f.to = step.Targets
		f.anyStart = true
		if f.from == "" && flags.Changed("installer") {
			f.from = step.Initial
		}
	}
	return err
}

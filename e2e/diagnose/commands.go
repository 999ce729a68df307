package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// oc gives a command that is safe to paste. Names from a capture or a message can hold anything.
func oc(namespace string, words ...string) string {
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return redact.Text("oc " + shellescape.QuoteCommand(words))
}

// resourceName joins kind and name into one word, so that no name can pass for a flag.
func resourceName(ref snapshot.Ref) string {
	return cmp.Or(snapshot.Resource(ref.Kind), strings.ToLower(ref.Kind)) + "/" + ref.Name
}

func getCommand(ref snapshot.Ref) string {
	switch ref.Kind {
	case "Secret":
		return oc(ref.Namespace, "get", resourceName(ref))
	case platform.ROSACluster:
		return shellescape.QuoteCommand([]string{"rosa", "describe", "upgrade", "--cluster=" + ref.Name})
	case platform.ROSAMachinePool:
		return shellescape.QuoteCommand([]string{"rosa", "describe", "upgrade", "--cluster=" + ref.Namespace, "--machinepool=" + ref.Name})
	}
	return oc(ref.Namespace, "get", resourceName(ref), "-o", "yaml")
}

func inspectCommand(namespace string) string { return oc("", "adm", "inspect", "ns/"+namespace) }

// evidenceCommands show the root and the link nearest to it, and then what the rule added.
func evidenceCommands(cause Cause) []string {
	commands := []string{getCommand(cause.Object)}
	for _, link := range slices.Backward(cause.Chain) {
		if link.Object != cause.Object {
			commands = append(commands, oc(link.Object.Namespace, "describe", resourceName(link.Object)))
			break
		}
	}
	return slices.DeleteFunc(append(commands, cause.Commands...), func(command string) bool {
		return slices.Contains(cause.Collect, command)
	})
}

package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

func TestAsAPluginOfOC(t *testing.T) {
	needOC(t)
	u := newUser(t)
	self, err := os.Executable()
	u.Expect(os.Symlink(self, filepath.Join(u.dir, "oc-hopcheck")), err).To(Succeed())
	u.env = []string{"PATH=" + u.dir + ":" + os.Getenv("PATH")}
	stdout, _ := u.finish(u.launch(u.command("oc", "hopcheck", "gate", "--help")), 0)
	u.Expect(stdout).To(ContainSubstring("oc hopcheck gate DIR"))
	u.finish(u.launch(u.command("oc", "hopcheck", "gate", ".")), 1)
}

func TestCompletionAndVersion(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"completion bash": "__start_hopcheck", "__complete run eus": "eus-to-eus", "__complete run --fault web": "webhook-down",
		"__complete run --provider k": "kubeconfig", "version": "built with go", "--version": "built with go",
	} {
		stdout, _ := u.hopcheck(0, line)
		u.Expect(stdout).To(ContainSubstring(want))
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		NewWithT(t).Expect(command.Example).NotTo(BeEmpty(), command.CommandPath())
		for _, below := range command.Commands() {
			visit(below)
		}
	}
	visit(rootCommand("hopcheck", Options{}))
}

package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/internal/testing/manual"
)

// walkThroughs are the pages that a reader follows from top to bottom.
func walkThroughs() []string {
	return []string{"README.md", "docs/tutorial.md", "docs/customer-bug.md", "docs/nightly-owner.md", "docs/release-owner.md"}
}

func stepsOf(t *testing.T, name string) []manual.Step {
	t.Helper()
	g := NewWithT(t)
	page, err := manual.Read(repositoryFile(name))
	g.Expect(err).NotTo(HaveOccurred())
	steps, err := page.Steps()
	g.Expect(err).NotTo(HaveOccurred())
	return steps
}

func TestEachBlockOfAWalkThroughIsRunOrSaysWhyNot(t *testing.T) {
	for _, name := range walkThroughs() {
		stepsOf(t, name)
	}
}

func TestTheWalkThroughsWorkAsWritten(t *testing.T) {
	long(t)
	for _, name := range walkThroughs() {
		t.Run(filepath.Base(name), func(t *testing.T) {
			u := withClusters(t)
			u.putHopcheckOnPath()
			for _, step := range stepsOf(t, name) {
				if step.File != "" {
					u.saveAsShown(step)
				} else {
					u.runAsShown(step)
				}
			}
		})
	}
}

// putHopcheckOnPath also makes it bin/hopcheck, as `make run` does in a clone.
func (u *user) putHopcheckOnPath() {
	self, err := os.Executable()
	u.Expect(err).NotTo(HaveOccurred())
	bin := filepath.Join(u.dir, "bin")
	u.Expect(os.Mkdir(bin, 0o700)).To(Succeed())
	u.Expect(os.Symlink(self, filepath.Join(bin, "hopcheck"))).To(Succeed())
	u.env = append(u.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func (u *user) saveAsShown(step manual.Step) {
	text := step.Text
	if step.Append {
		text = string(u.read(step.File)) + text
	}
	u.write(step.File, text)
}

func (u *user) runAsShown(step manual.Step) {
	// A reader sees both streams in one terminal.
	command := u.command("bash", "-o", "pipefail", "-c", "exec 2>&1\n"+step.Command)
	if step.CloneDir != "" {
		command.Dir = repositoryFile(step.CloneDir)
		command.Env = append(command.Env, "ARTIFACT_DIR="+filepath.Join(u.dir, "_artifacts"))
	}
	session := u.launch(command)
	code := u.exitCode(session)
	printed := string(session.Out.Contents())
	u.t.Logf("%s\n$ %s\n%s", step.Place, step.Command, printed)

	// The later steps build on this one, so a wrong exit code ends the page. A wrong line does not.
	u.Expect(code).To(Equal(step.ExitCode), "%s: the exit code", step.Place)
	if err := manual.CheckOutput(step.Output, printed); err != nil {
		u.t.Errorf("%s: %v", step.Place, err)
	}
}

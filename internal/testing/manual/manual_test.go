package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// pageOf saves a page in a new working folder. An apostrophe stands for a backquote, which a raw string cannot hold.
func pageOf(t *testing.T, text string) *Page {
	t.Helper()
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.WriteFile("page.md", []byte(strings.ReplaceAll(text, "'", "`")), 0o600)).To(Succeed())
	page, err := Read("page.md")
	g.Expect(err).NotTo(HaveOccurred())
	return page
}

func TestAPageGivesItsFilesAndCommandsInOrder(t *testing.T) {
	const text = `Save this as 'a.yaml':

<!-- save: a.yaml -->
'''yaml
a: 1
'''

<!-- append: a.yaml -->
'''yaml
b: 2
'''

'''console
$ hopcheck run a.yaml   # exits 1
…
FAILED
$ ls
'''

<!-- not run: it needs a real cluster -->
'''sh
oc adm upgrade
'''

<!-- in: examples -->
'''sh
make run
'''
`
	for _, lineEnd := range []string{"\n", "\r\n"} {
		NewWithT(t).Expect(pageOf(t, strings.ReplaceAll(text, "\n", lineEnd)).Steps()).To(Equal([]Step{
			{Place: "page.md:5", File: "a.yaml", Text: "a: 1\n"},
			{Place: "page.md:10", File: "a.yaml", Text: "b: 2\n", Append: true},
			{Place: "page.md:14", Command: "hopcheck run a.yaml   # exits 1", ExitCode: 1, Output: "…\nFAILED\n"},
			{Place: "page.md:17", Command: "ls"},
			{Place: "page.md:27", Command: "make run", CloneDir: "examples"},
		}))
	}
}

func TestNoBlockIsLeftOutByAccident(t *testing.T) {
	for text, problem := range map[string]string{
		"Only prose.": "no command to run",
		"<!-- not run: it is slow -->\n'''sh\nls\n'''": "no command to run",
		"<!-- not run: -->\n'''sh\nls\n'''":            "is not a mark",
		"'''yaml\na: 1\n'''":                           `page.md:2: a "yaml" block cannot be run`,
		"    ls":                                       "cannot be run",
		"'''console\nPASSED\n'''":                      "follows no command",
		"<!-- save: a.yaml -->\n'''yaml\na: 1\n'''":    "never names the file",
	} {
		_, err := pageOf(t, text).Steps()
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(problem)), text)
	}
}

func TestOnlyWhatVariesMayDifferFromThePage(t *testing.T) {
	g := NewWithT(t)
	const printed = `00:03 starting run-abcdefgh (seed 12)
FAILED: minor in 1m2s on 4.17.5
Pod/dns-7f69bf56cd-72grc on worker-2 has
  restarted 5 times
`
	for _, shown := range []string{
		"01:10 starting run-a1b2c3x4 (seed 7)\n…\nPod/dns-5d8f7c9b4-x2x9z on worker-0\nhas restarted 5 times\n",
		"FAILED: minor in 48s on … restarted\n",
	} {
		g.Expect(CheckOutput(shown, printed)).To(Succeed())
	}
	for _, shown := range []string{"PASSED: minor", "FAIL", "on 4.17.6", "restarted 4 times", "restarted\nFAILED:", "times\ntimes"} {
		g.Expect(CheckOutput(shown, printed)).To(MatchError(ContainSubstring("did not print")), shown)
	}
}

func TestALinkNeedsItsFileAndItsHeading(t *testing.T) {
	g := NewWithT(t)
	page := pageOf(t, "## 1. Use '--to', then\n## Keys\n## Keys\n| A |\n|---|\n| [a](#keys) ![b](b.png) '[c](c)' |\n'''sh\n# comment\n'''")

	g.Expect(page.Links()).To(Equal([]string{"#keys", "b.png"}))
	for _, link := range []string{"#keys", "#keys-1", "page.md#1-use---to-then", "page.md", "https://example.com/a#b"} {
		g.Expect(page.CheckLink(link)).To(Succeed())
	}
	for _, link := range []string{"#keys-2", "#comment", "page.md#key", "other.md#keys", "b.png"} {
		g.Expect(page.CheckLink(link)).NotTo(Succeed(), link)
	}
}

const repository = "../../.."

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	g := NewWithT(t)
	paths, err := filepath.Glob(repository + "/docs/*.md")
	g.Expect(paths, err).NotTo(BeEmpty())
	for _, path := range append(paths, repository+"/README.md", repository+"/examples/README.md") {
		page, err := Read(path)
		g.Expect(err).NotTo(HaveOccurred())
		for _, link := range page.Links() {
			if err := page.CheckLink(link); err != nil {
				t.Errorf("%s: the link to %s is broken: %v", path, link, err)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	g := NewWithT(t)
	readme, err := Read(repository + "/README.md")
	g.Expect(err).NotTo(HaveOccurred())
	paths, err := filepath.Glob(repository + "/docs/*.md")
	g.Expect(paths, err).NotTo(BeEmpty())

	for _, path := range paths {
		g.Expect(readme.Links()).To(ContainElement("docs/" + filepath.Base(path)))
	}
}

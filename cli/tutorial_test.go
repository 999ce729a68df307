package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheTutorialQuotesTheExamplesAsTheyAre(t *testing.T) {
	g := NewWithT(t)
	words := func(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
	files, err := filepath.Glob("../examples/*/*.*")
	g.Expect(err).NotTo(HaveOccurred())
	var examples []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		examples = append(examples, words(text))
	}
	tutorial, err := os.ReadFile("../docs/tutorial.md")
	g.Expect(err).NotTo(HaveOccurred())

	blocks := regexp.MustCompile("(?s)```(?:yaml|go)\n(.*?)```").FindAllSubmatch(tutorial, -1)

	g.Expect(blocks).NotTo(BeEmpty())
	for _, block := range blocks {
		g.Expect(examples).To(ContainElement(ContainSubstring(words(block[1]))))
	}
}

package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
)

// TestCases runs the rows that testdata/cases/README.md describes.
func TestCases(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"testdata/cases", "testdata/reports"} {
		folder, err := filepath.Abs(folder)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for _, row := range expectedIn(t, folder) {
			t.Run(row["path"], func(t *testing.T) { newUser(t).expectCase(filepath.Join(folder, row["path"]), row) })
		}
	}
}

// expectedIn leaves out the columns that allow anything.
func expectedIn(t *testing.T, folder string) (rows []map[string]string) {
	data, err := os.ReadFile(filepath.Join(folder, "EXPECTED.tsv"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	NewWithT(t).Expect(records, err).NotTo(BeEmpty())
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, value := range record {
			if value != "-" {
				row[records[0][i]] = value
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (u *user) expectCase(path string, row map[string]string) {
	verdicts := strings.Split(row["verdicts"], "|")
	codes := map[string]int{"stuck": 1, "failed": 1, "unknown": 3, "progressing": 4}
	stdout, _ := u.hopcheck(codes[verdicts[0]], row["command"]+" "+path+" -o json")
	var answer struct {
		Verdict string
		Causes  []diagnose.Cause
	}
	u.Expect(json.Unmarshal([]byte(stdout), &answer)).To(Succeed())
	u.Expect(answer.Verdict).To(BeElementOf(verdicts))
	if never, given := row["never"]; given {
		u.Expect(answer.Causes).NotTo(ContainElement(HaveField("Remedy", MatchRegexp(never))))
	}
	if row["roots"] == "" {
		return
	}
	first := answer.Causes[0]
	u.Expect(first.Object.Kind+"/"+first.Object.Name).To(BeElementOf(strings.Split(row["roots"], "|")), stdout)
	u.Expect(strings.Join(strings.Fields(first.String()), " ")).To(MatchRegexp(row["says"]))
	if proven, given := row["proven"]; given {
		u.Expect(first.Certainty == diagnose.Proven).To(Equal(proven == "yes"), stdout)
	}
}

func casePath(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "cases", name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return path
}

func TestADiagnosisIsFitToPaste(t *testing.T) {
	t.Parallel()
	u, path := newUser(t), casePath(t, "overlay-broken-on-rebooted-node")
	markdown, _ := u.hopcheck(1, "diagnose -o markdown "+path)
	u.Expect(strings.Split(markdown, "\n")[2:7]).To(HaveExactElements(
		HavePrefix("- **Platform:** "),
		"- **Topology:** HighlyAvailable",
		"- **Nodes:** 3 control plane, 2 worker; 1 cordoned",
		"- **Path so far:** 4.10.9 → 4.11.2 (partial)",
		"- **Update:** under way, to 4.11.2, since 2025-06-10T07:40:00Z",
	))
	text, _ := u.hopcheck(1, "diagnose "+path)
	for line := range strings.Lines(text) {
		u.Expect(utf8.RuneCountInString(strings.TrimSuffix(line, "\n"))).To(BeNumerically("<=", 120), line)
	}
}

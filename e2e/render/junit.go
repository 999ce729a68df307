package render

import (
	"encoding/xml"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Sippy reads only <failure> and <skipped>, and only their text. Ginkgo's own reporter writes
// <error> for an interrupt or a panic, which would count as a pass.
type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Skipped    int             `xml:"skipped,attr"`
	Time       float64         `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      float64       `xml:"time,attr"`
	Failure   *junitMessage `xml:"failure"`
	Skipped   *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit gives the checks as a suite with a name.
func JUnit(r *report.Result, name string) ([]byte, error) {
	suite := junitSuite{
		Name: name, Time: r.Seconds, Timestamp: r.Started.Format(time.RFC3339),
		Properties: []junitProperty{{"scenario", r.Scenario}, {"verdict", string(r.Verdict)}, {"evidence", string(r.Evidence)}},
	}
	for _, check := range r.Checks {
		text := redact.Text(check.Message)
		headline, _, _ := strings.Cut(text, "\n")
		testCase := junitCase{Name: check.Name, ClassName: r.Scenario, Time: check.Seconds}
		message := &junitMessage{headline, text}
		switch check.Status {
		case report.CheckPassed:
		case report.CheckSkipped:
			suite.Skipped, testCase.Skipped = suite.Skipped+1, message
		case report.CheckFlaked:
			suite.Cases = append(suite.Cases, testCase) // a flake is a pass and a failure of one name
			fallthrough
		default:
			suite.Failures, testCase.Failure = suite.Failures+1, message
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}

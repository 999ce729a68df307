package dump

import (
	"bytes"
	"errors"
	"regexp"
)

const collect = "run `oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml` instead, or `oc adm must-gather`"

// ErrNotData is in the error for a file that never was the output of `oc get -o yaml|json`.
var ErrNotData = errors.New(collect)

// ErrTable is the error for objects that were printed for people.
var ErrTable error = notData("this is table or `describe` output, which leaves out most of each object")

// notData says what a file looks like.
type notData string

func (n notData) Error() string { return string(n) + "; " + collect }
func (notData) Unwrap() error   { return ErrNotData }

const headLength = 4096

var (
	statesVersion = regexp.MustCompile(`(?m)^[ \t]*(- |\{ ?)?"?apiVersion"? ?: |^[{\[].*"apiVersion"`)
	table         = regexp.MustCompile(`(?m)^(NAME(SPACE)?[ \t]+[A-Z]|LAST SEEN +[A-Z]|Name:( {2,}|\t)\s*\S)`)
	upgradeText   = regexp.MustCompile(`(?m)^\s*(Cluster version is |info: An upgrade is in progress|Upstream is unset|Recommended updates:|` +
		`= Control Plane =|The cluster (version )?is not updating|Channel: \S+ \(available|Updates to \d)`)
	webPage = regexp.MustCompile(`(?i)^\s*<(!doctype|html)`)
	// klog, a date or a time, syslog, logfmt and JSON logs.
	logLine = regexp.MustCompile(`(?m)^(\[?([IWEF]\d{4} |\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d:\d\d:\d\d)|[A-Z][a-z]{2} +\d+ \d\d:|(time|ts|level)=|\{"(level|ts|time)":)`)
	// A line of YAML or JSON, in a file that has lost its beginning or was never given kinds.
	dataLine   = regexp.MustCompile(`(?m)^[ \t]*(- |---|#|[{}\[\]]|"[^"\n]+": |[a-z][\w./-]*:( |\r?$))`)
	filledLine = regexp.MustCompile(`(?m)^.*\S`)
)

// recognize says what a text is, if it is not objects. It gives nil for what may be objects, even broken ones.
func recognize(text []byte) error {
	head := bytes.TrimSpace(text[:min(len(text), headLength)])
	if len(head) == 0 || statesVersion.Match(text) {
		return nil
	}
	lines := len(filledLine.FindAllIndex(head, -1))
	most := func(pattern *regexp.Regexp) bool { return 2*len(pattern.FindAllIndex(head, -1)) >= lines }
	switch {
	case bytes.IndexByte(head, 0) >= 0:
		return errors.New("it is not UTF-8 text; save it as UTF-8, or give a .tar, .tar.gz or .zip of the capture")
	case upgradeText.Match(head):
		return notData("this looks like the text of `oc adm upgrade`, which is only a summary")
	case table.Match(head):
		return ErrTable
	case webPage.Match(head):
		return notData("this looks like a web page, such as a login page that was saved in place of a download")
	case most(logLine):
		return notData("this looks like a log, which is read only as part of a must-gather")
	case !most(dataLine):
		return notData("this looks like prose, and not like objects")
	}
	return nil
}

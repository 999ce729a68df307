package fromcapture

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/flowyaml"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const droppedShown = 5

var (
	plainWord = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]*$`)
	// public matches the names that are the same at every customer.
	public = regexp.MustCompile(`^(infra|(redhat|certified|community)-operators|redhat-marketplace|openshift-(marketplace|operators))$`)
)

type writer struct {
	strings.Builder
	capture   *snapshot.Snapshot
	anonymize bool
	aliases   map[string]string
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

// word makes any text one YAML value.
func word(text string) string {
	if plainWord.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(redact.Text(text))
}

// private gives a name of the customer's, or its alias. One name always gets the same.
func (w *writer) private(sort, name string) string {
	if !w.anonymize || name == "" || public.MatchString(name) {
		return name
	}
	if w.aliases[name] == "" {
		w.aliases[name] = fmt.Sprintf("%s-%d", sort, len(w.aliases)+1)
	}
	return w.aliases[name]
}

func (w *writer) host(name string) string {
	if alias := w.private("host", name); alias != name {
		return alias + ".example.com"
	}
	return name
}

// Scenario writes a scenario file with the cluster's shape, its operators, and its path from birth on to the targets.
func Scenario(capture *snapshot.Snapshot, targets []string, anonymize bool) (string, error) {
	from, path, err := Route(capture, targets)
	if err != nil {
		return "", err
	}
	w := &writer{capture: capture, anonymize: anonymize, aliases: map[string]string{}}
	name := "a captured cluster"
	if infrastructure := snapshot.Get[*configv1.Infrastructure](capture, "", platform.ConfigName); infrastructure != nil {
		name = cmp.Or(w.private("cluster", infrastructure.Status.InfrastructureName), name)
	}
	w.line("apiVersion: %s\ndescription: %s", scenario.APIVersion, word("The shape and the path of "+name+"."))
	w.droppedCauses()
	w.shape()
	w.pools()
	usual, private := w.subscriptions()
	w.operators(usual)
	w.path(from, path)
	err = w.privateOperators(private, usual)
	return w.String(), err
}

func (w *writer) shape() {
	shape := Shape(w.capture)
	w.line("cluster:\n  topology: %s", shape.Topology)
	if shape.Workers != nil {
		w.line("  workers: %d", *shape.Workers)
	}
	if shape.Platform != "" {
		w.line("  platform: %s", shape.Platform)
	}
	if shape.FIPS {
		w.line("  fips: true")
	}
	if shape.Proxy == nil {
		return
	}
	w.line("  # For a real cluster, name a proxy of your own. The credentials are left out.\n  proxy:")
	for _, field := range [][2]string{{"httpProxy", shape.Proxy.HTTPProxy}, {"httpsProxy", shape.Proxy.HTTPSProxy}} {
		if address, err := url.Parse(field[1]); err == nil && field[1] != "" {
			w.line("    %s: %s", field[0],
				word(address.Scheme+"://"+strings.Replace(address.Host, address.Hostname(), w.host(address.Hostname()), 1)))
		}
	}
	direct := strings.Fields(strings.ReplaceAll(shape.Proxy.NoProxy, ",", " "))
	for i := range direct {
		direct[i] = w.host(direct[i])
	}
	if len(direct) > 0 {
		w.line("    noProxy: %s", word(strings.Join(direct, ",")))
	}
}

func (w *writer) pools() {
	heading := "pools:\n"
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](w.capture) {
		builtIn := slices.Contains([]string{platform.Master, platform.Worker, platform.Arbiter}, pool.Name)
		if !builtIn && pool.Status.MachineCount > 0 {
			w.line("%s- {name: %s, nodes: %d}", heading, word(w.private("pool", pool.Name)), pool.Status.MachineCount)
			heading = ""
		}
	}
}

// droppedCauses says what the cluster is stuck on, since its shape and path alone will not bring that back.
func (w *writer) droppedCauses() {
	causes := diagnose.Diagnose(w.capture, diagnose.SavedQuestion(w.capture)).StuckOn()
	for _, cause := range causes[:min(len(causes), droppedShown)] {
		root := cause.Object
		root.Namespace = w.private("namespace", root.Namespace)
		root.Name = w.private(strings.ToLower(root.Kind), root.Name)
		w.WriteString(flowyaml.Comment(fmt.Sprintf("Left out: %s [%s], on which the cluster is stuck.", root, cause.Rule)))
	}
	if more := len(causes) - droppedShown; more > 0 {
		w.line("# Left out: %d more causes, which `hopcheck diagnose` lists.", more)
	}
	if len(causes) > 0 {
		w.line("# So this scenario may well pass. `hopcheck repro --minimize` looks for one that fails for the same cause.")
	}
}

func (w *writer) path(from configv1.Release, targets []string) {
	var previous release.Version
	hop := func(version release.Version, remark string) {
		settings := ", allowNotRecommended: true" // an edge may have gained a risk since
		if version.Minor() != previous.Minor() {
			settings += ", ackAdminGates: true"
		}
		w.line("- {to: %s%s}%s", version, settings, remark)
		previous = version
	}
	for _, entry := range slices.Backward(History(w.capture, from)) {
		version, err := release.Parse(entry.Version)
		day := entry.StartedTime.UTC().Format("2006-01-02")
		switch {
		case err != nil:
		case previous.IsZero():
			w.line("# The oldest release in its history, from %s.\nfrom: %s\npath:", day, version)
			previous = version
		case version.Compare(previous) <= 0:
			w.line("# On %s it went to %s, which needs that release's image.", day, version)
		case entry.State != configv1.CompletedUpdate:
			hop(version, " # "+day+", and left before it was complete")
		default:
			hop(version, " # "+day)
		}
	}
	for _, target := range targets {
		if version, err := release.Parse(target); err == nil {
			hop(version, " # the hop to test")
		} else {
			w.line("- {to: %s, ackAdminGates: true} # the hop to test", word(target))
		}
	}
}

// History gives the cluster's, newest first, from the release at which it last rested.
func History(capture *snapshot.Snapshot, from configv1.Release) []configv1.UpdateHistory {
	history := capture.Version().Status.History
	if i := slices.IndexFunc(history, func(entry configv1.UpdateHistory) bool {
		return entry.State == configv1.CompletedUpdate && entry.Version == from.Version && entry.Image == from.Image
	}); i >= 0 {
		return slices.Clone(history[i:])
	}
	return []configv1.UpdateHistory{{State: configv1.CompletedUpdate, Version: from.Version, Image: from.Image}}
}

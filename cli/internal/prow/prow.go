// Package prow reads what an OpenShift CI step is given.
package prow

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const targetVariable = "OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE"

var assignment = regexp.MustCompile(`^\s*(?:export\s+)?([A-Za-z_]\w*)=("[^"]*"|'[^']*'|\S*)\s*(?:#.*)?$`)

// Step is what a step is given. Outside OpenShift CI it is the zero value.
type Step struct {
	// Kubeconfig is that of the cluster which an earlier step installed.
	Kubeconfig string
	// Initial is the release to install, and Targets those to go to.
	Initial string
	Targets []string
	// Proxy holds the proxy variables through which the cluster is reached.
	Proxy map[string]string
}

// Read looks at the environment and at SHARED_DIR.
func Read() (step Step, err error) {
	shared := os.Getenv("SHARED_DIR")
	if os.Getenv("OPENSHIFT_CI") != "true" || shared == "" {
		return step, nil
	}
	for _, path := range []string{filepath.Join(shared, "kubeconfig"), os.Getenv("KUBECONFIG")} {
		if _, err := os.Stat(path); err == nil {
			step.Kubeconfig = path
		}
	}
	read := func(name string) string {
		data, readErr := strictyaml.ReadFile(filepath.Join(shared, name), "a step's file")
		if !errors.Is(readErr, fs.ErrNotExist) {
			err = cmp.Or(err, readErr)
		}
		return strings.TrimSpace(string(data))
	}
	override := read("override-upgrade")
	override = cmp.Or(assignments(override)[targetVariable], override)
	targets := cmp.Or(read("upgrade-edge"), override, os.Getenv(targetVariable), os.Getenv("RELEASE_IMAGE_LATEST"))
	step.Initial = os.Getenv("RELEASE_IMAGE_INITIAL")
	step.Targets = strings.Fields(strings.ReplaceAll(targets, ",", " "))
	step.Proxy = map[string]string{}
	script := read("proxy-conf.sh")
	for name, value := range assignments(script) {
		if strings.HasSuffix(strings.ToLower(name), "_proxy") {
			step.Proxy[name] = value
		}
	}
	if strings.Contains(script, "$(") || strings.Contains(script, "`") {
		step.Proxy = nil
		if os.Getenv("HTTPS_PROXY")+os.Getenv("https_proxy") == "" {
			return Step{}, usage.Errorf("%s/proxy-conf.sh runs commands, which hopcheck does not; source it before hopcheck starts", shared)
		}
	}
	return step, err
}

// assignments reads the variables that a script sets, without running it.
func assignments(script string) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(script) {
		match := assignment.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			continue
		}
		value := strings.Trim(match[2], `"'`)
		if !strings.HasPrefix(match[2], "'") {
			value = os.Expand(value, func(name string) string { return cmp.Or(variables[name], os.Getenv(name)) })
		}
		variables[match[1]] = value
	}
	return variables
}

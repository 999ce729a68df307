// Package installer makes and destroys real OpenShift clusters with their vendors' tools.
package installer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// The tools.
const (
	OpenShiftInstall = "openshift-install"
	HCP              = "hcp"
	ROSA             = "rosa"
	Commands         = "commands"
)

// Config is an installer file. Each argument, and the install-config, is a template.
type Config struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind,omitempty"`
	Tool       string `json:"tool"`
	// Program is the tool's path. The default is its name, on PATH.
	Program       string `json:"program,omitempty"`
	InstallConfig string `json:"installConfig,omitempty"`
	// Platform, Namespace and ManagementKubeconfig are for hcp.
	Platform             string `json:"platform,omitempty"`
	Namespace            string `json:"namespace,omitempty"`
	ManagementKubeconfig string `json:"managementKubeconfig,omitempty"`
	// Create and Destroy add arguments to a tool's. For Commands they are the whole commands.
	Create  []string `json:"create,omitempty"`
	Destroy []string `json:"destroy,omitempty"`
	// Timeout is how long the tool has to install the cluster, such as "90m".
	Timeout string `json:"timeout,omitempty"`
}

const defaultLimit = 3 * time.Hour

// Hosted reports whether the tool makes only clusters with a hosted control plane.
func (c *Config) Hosted() bool { return c.Tool == HCP || c.Tool == ROSA }

func (c *Config) limit() time.Duration {
	limit, _ := time.ParseDuration(c.Timeout) // Load has refused a bad one
	return cmp.Or(limit, defaultLimit)
}

// Load reads an installer file, and gives the folder that its paths are relative to.
func Load(file string) (config Config, home string, err error) {
	err = strictyaml.Load(file, "an installer file", &config, config.check)
	if err != nil {
		return config, "", err
	}
	home, err = filepath.Abs(filepath.Dir(file))
	return config, home, err
}

func (c *Config) check(reject func(path, message string)) {
	strictyaml.CheckHeader(reject, c.APIVersion, c.Kind, "Installer")
	among := func(path, value string, choices ...string) {
		if !slices.Contains(choices, value) {
			reject(path, fmt.Sprintf("unknown value %q; %s", value, usage.Suggest(value, choices)))
		}
	}
	needs := func(tool, path string, given bool, advice string) {
		if given && c.Tool != tool {
			reject(path, "this is only for tool "+tool+"; remove it")
		} else if !given && c.Tool == tool && advice != "" {
			reject(path, "missing; "+advice)
		}
	}
	among("tool", c.Tool, OpenShiftInstall, HCP, ROSA, Commands)
	needs(OpenShiftInstall, "installConfig", c.InstallConfig != "", "name the template of install-config.yaml")
	needs(HCP, "managementKubeconfig", c.ManagementKubeconfig != "",
		"name the management cluster's kubeconfig; the current context is never used")
	needs(HCP, "namespace", c.Namespace != "", "")
	needs(HCP, "platform", c.Platform != "", "")
	if c.Tool == HCP {
		among("platform", c.Platform, "agent", "aws", "azure", "kubevirt", "openstack")
	}
	if c.Tool == Commands && (len(c.Create) == 0 || len(c.Destroy) == 0 || c.Program != "") {
		reject("tool", "give both \"create\" and \"destroy\", each a list that begins with its program, and no \"program\"")
	}
	if limit, err := time.ParseDuration(c.Timeout); c.Timeout != "" && (err != nil || limit <= 0) {
		reject("timeout", fmt.Sprintf("%q is not a length of time; write it like 90m or 4h", c.Timeout))
	}
	c.checkArguments("create", c.Create, reject)
	c.checkArguments("destroy", c.Destroy, reject)
}

func (c *Config) checkArguments(key string, args []string, reject func(path, message string)) {
	// Whoever chose the name could make the destroy hit a cluster that we did not create.
	ours := map[string][]string{
		OpenShiftInstall: {"--dir"}, HCP: {"--name", "--namespace", "--infra-id", "--kubeconfig", "--render", "--render-into"},
		ROSA: {"--cluster-name", "--name", "--cluster", "-c", "--operator-roles-prefix", "--enable-delete-protection"},
	}[c.Tool]
	for i, arg := range args {
		at := fmt.Sprintf("%s[%d]", key, i)
		flag, _, _ := strings.Cut(arg, "=")
		_, err := (&Cluster{}).parse(at, arg, nil)
		switch {
		case slices.Contains(ours, flag):
			reject(at, "hopcheck decides "+flag+" itself; remove it")
		case c.Tool == ROSA && flag == "--profile":
			reject(at, "rosa's other calls would not find the cluster in that account; remove it, and set AWS_PROFILE")
		case err != nil:
			reject(at, fmt.Sprintf("not a valid template: %v; write it like {{.Name}}", err))
		}
	}
}

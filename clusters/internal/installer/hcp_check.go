package installer

import (
	"context"
	"regexp"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
)

var (
	hcpVersion      = regexp.MustCompile(`openshift/hypershift: .*`)
	supportedMinors = regexp.MustCompile(`Server Supports OCP Versions: (.+)`)
)

func (h hcp) check(ctx context.Context, _ []scenario.Hop, report *Report) {
	version, _ := release.Parse(h.Facts.Version)
	if h.Facts.Image == "" && !version.Exact() {
		report.add(usage.Errorf("hcp needs a release to install; give --from an exact version or a release image"))
	}
	if h.Facts.Proxy != nil {
		report.Notes = append(report.Notes, "hcp cannot set up a proxy, so the cluster lacks the scenario's")
	}
	h.checkFlags(report)
	_, err := h.exists(ctx)
	report.add(err)
	output, err := askVersion(ctx, h.onManagement("version"), h.onManagement("--version"))
	report.add(err)
	if build := hcpVersion.FindString(output); build != "" {
		report.Tool += " (" + redact.Line(build, 200) + ")"
	}
	report.add(h.checkSupport(output, version))
}

// checkSupport refuses a release that the HyperShift operator would leave waiting until the create's timeout.
func (h hcp) checkSupport(versionOutput string, version release.Version) error {
	match := supportedMinors.FindStringSubmatch(versionOutput)
	waived := strings.Contains(strings.Join(h.createArgs, " "), hyperv1.SkipReleaseImageValidation)
	if match == nil || version.IsZero() || waived || h.createArgs.has("--release-image") {
		return nil
	}
	if slices.Contains(strings.Split(match[1], ", "), version.Minor().String()) {
		return nil
	}
	return usage.Errorf("the management cluster's HyperShift supports %s, and not %s; change --from",
		redact.Line(match[1], 200), version.Minor())
}

// checkFlags also looks for those that only a destroy demands, since by then there is something to leak.
func (h hcp) checkFlags(report *Report) {
	needs := func(args arguments, key string, choices ...string) {
		if !slices.ContainsFunc(choices, func(flag string) bool { return args.value(flag) != "" }) {
			report.add(usage.Errorf("hcp cannot %[1]s a cluster on %[2]s without it, so add %[3]s to %[1]q in the installer file",
				key, h.Config.Platform, strings.Join(choices, " or ")))
		}
	}
	needs(h.createArgs, "create", "--pull-secret")
	switch h.Config.Platform {
	case "agent":
		needs(h.createArgs, "create", "--agent-namespace")
	case "aws":
		needs(h.createArgs, "create", "--role-arn")
		needs(h.createArgs, "create", "--sts-creds", "--secret-creds")
		needs(h.destroyFlags(), "destroy", "--base-domain")
	case "azure":
		needs(h.createArgs, "create", "--azure-creds")
		needs(h.destroyFlags(), "destroy", "--dns-zone-rg-name")
	}
	if file := h.createArgs.value("--pull-secret"); file != "" {
		data, err := h.readFlagFile("--pull-secret")
		if err == nil {
			err = checkPullSecret(h.path(file), data)
		}
		report.add(err)
	}
	h.checkFlagFiles(report, "--sts-creds", "--azure-creds", "--openstack-credentials-file", "--infra-kubeconfig-file",
		"--workload-identities-file", "--ssh-key", "--additional-trust-bundle", "--image-content-sources")
}

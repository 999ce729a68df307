package installer

import (
	"context"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func (r rosa) check(ctx context.Context, path []scenario.Hop, report *Report) {
	from, _ := release.Parse(r.Facts.Version)
	if r.Facts.Image != "" || !from.Exact() {
		report.add(usage.Errorf("ROSA installs by version; give --from one that `rosa list versions --hosted-cp` shows"))
	}
	// rosa would prompt for the key, and there is no terminal.
	encrypts := r.Facts.EncryptEtcd || r.Facts.FIPS ||
		slices.Contains(r.createArgs, "--etcd-encryption") || slices.Contains(r.createArgs, "--fips")
	if encrypts && r.createArgs.value("--etcd-encryption-kms-arn") == "" {
		report.add(usage.Errorf("with encryptEtcd or fips, ROSA encrypts etcd with a key of yours; " +
			`add --etcd-encryption-kms-arn to "create" in the installer file`))
	}
	r.checkFlagFiles(report, "--additional-trust-bundle-file")
	report.add(needProgram("oc"))

	output, err := askVersion(ctx, r.command("version", "--client"), r.command("version"))
	if err != nil {
		report.add(err)
		return
	}
	version := platform.ROSAVersion(output)
	if !version.IsZero() {
		report.Tool += " " + version.String()
	}
	report.add(platform.CheckROSAVersion(version, editsChannel(from, path)))
	report.add(r.checkLogin(ctx))
}

func editsChannel(from release.Version, path []scenario.Hop) bool {
	return slices.ContainsFunc(path, func(hop scenario.Hop) bool {
		to, _ := hop.Release() // "latest" names no release, and stays in the channel
		return hop.OfCluster() && (hop.Channel != "" || to.Version.Minor().Compare(from.Minor()) > 0)
	})
}

// checkLogin tries both the AWS credentials and the login to Red Hat. Without the latter rosa exits 0, and prints no account.
func (r rosa) checkLogin(ctx context.Context) error {
	const advice = "run `rosa login`, and check that `rosa whoami` works"
	output, err := r.command(arguments{"whoami"}.withShared(r.createArgs, "--region")...).Output(ctx)
	switch {
	case ctx.Err() != nil:
		return err
	case err != nil:
		return usage.Errorf("rosa cannot use the account: %w; set the AWS credentials and region, %s", err, advice)
	case output == "":
		return usage.Errorf("rosa is not logged in; %s", advice)
	}
	return nil
}

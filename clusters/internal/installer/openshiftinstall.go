package installer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/textfile"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
)

var pinnedVersion = regexp.MustCompile(`^\S+ (\S+)`)

type openShiftInstall struct{ job }

func (o openShiftInstall) installConfig() ([]byte, error) {
	file := o.path(o.Config.InstallConfig)
	data, err := strictyaml.ReadFile(file, "an install-config template")
	if err != nil {
		return nil, err
	}
	data, err = textfile.Normalize(data)
	if err != nil {
		return nil, usage.Errorf("%s: %w", file, err)
	}
	filled, err := o.render(file, string(data), o.log)
	if err != nil {
		return nil, err
	}
	var config struct {
		metav1.ObjectMeta `json:"metadata"`
		PullSecret        string `json:"pullSecret"`
	}
	// The parser's message could quote the pull secret.
	if yaml.Unmarshal([]byte(filled), &config) != nil {
		return nil, usage.Errorf("%s is not valid YAML once filled in; write a value from a file like "+
			"pullSecret: {{file \"pull-secret.json\" | json}}", file)
	}
	if config.Name != o.Facts.Name {
		return nil, usage.Errorf("%s: metadata.name must be {{.Name}}, so that runs cannot collide", file)
	}
	return []byte(filled), checkPullSecret(file+": pullSecret", []byte(config.PullSecret))
}

func (o openShiftInstall) check(ctx context.Context, _ []scenario.Hop, report *Report) {
	_, err := o.installConfig()
	report.add(err)
	if o.Facts.EncryptEtcd {
		report.Notes = append(report.Notes, "openshift-install cannot encrypt etcd, so the cluster lacks the scenario's encryptEtcd")
	}
	output, err := askVersion(ctx, o.command("version"))
	report.add(err)
	match := pinnedVersion.FindStringSubmatch(output)
	if match == nil {
		return
	}
	report.Tool += " " + match[1]
	// Each build of the installer installs one release.
	wanted, _ := release.Parse(o.Facts.Version)
	pinned, err := release.Parse(match[1])
	if err == nil && o.Facts.Image == "" && !wanted.IsZero() && !wanted.Covers(pinned) {
		report.add(usage.Errorf("%s installs %s, but the scenario starts from %s; get that release's with "+
			"`oc adm release extract --command=openshift-install`, or give --from a release image", o.Program(), pinned, wanted))
	}
}

func (o openShiftInstall) commands() []tool.Command {
	return []tool.Command{o.createCommand(), o.destroyCommand()}
}

func (o openShiftInstall) createCommand() tool.Command {
	command := o.command(append([]string{"create", "cluster", "--dir", o.Facts.Dir}, o.createArgs...)...)
	if o.Facts.Image != "" {
		command.Env = []string{"OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE=" + o.Facts.Image}
	}
	return command
}

func (o openShiftInstall) destroyCommand() tool.Command {
	return o.command(append([]string{"destroy", "cluster", "--dir", o.Facts.Dir}, o.destroyArgs...)...)
}

func (o openShiftInstall) create(ctx context.Context) error {
	config, err := o.installConfig()
	if err != nil {
		return err
	}
	// The link is there first, so that a failed install can be diagnosed.
	if err := errors.Join(os.WriteFile(filepath.Join(o.Facts.Dir, "install-config.yaml"), config, 0o600),
		os.Symlink(filepath.Join(o.Facts.Dir, "auth", "kubeconfig"), o.Facts.Kubeconfig)); err != nil {
		return err
	}
	err = o.install(ctx, o.createCommand())
	if failure, refused := errors.AsType[tool.Failure](err); refused {
		if stage, known := map[int]string{
			3: "the install-config was refused", 4: "the infrastructure could not be made", 5: "the bootstrap failed",
			6: "the install did not complete", 7: "the operators did not settle",
		}[failure.Code]; known {
			return fmt.Errorf("%s: %w", stage, err)
		}
	}
	return err
}

func (o openShiftInstall) destroy(ctx context.Context) error {
	// The installer writes this before it makes anything, and cannot destroy without it.
	if _, err := os.Stat(filepath.Join(o.Facts.Dir, "metadata.json")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return o.undo(ctx, o.destroyCommand(), "the cluster")
}

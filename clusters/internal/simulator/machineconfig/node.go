package machineconfig

import (
	"errors"
	"fmt"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_5/types"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
)

// Reconcilable says why a running node cannot go from one config to another.
func Reconcilable(from, to mcfgv1.MachineConfigSpec) error {
	before, beforeErr := parse(from)
	after, afterErr := parse(to)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	same := apiequality.Semantic.DeepEqual
	for _, section := range []struct {
		name    string
		changed bool
	}{
		{"Passwd Groups", !same(before.Passwd.Groups, after.Passwd.Groups)},
		{"kargs", !same(before.KernelArguments, after.KernelArguments)},
		{"disks", !same(before.Storage.Disks, after.Storage.Disks)},
		{"filesystems", !same(before.Storage.Filesystems, after.Storage.Filesystems)},
		{"raid", !same(before.Storage.Raid, after.Storage.Raid)},
		{"directories", !same(before.Storage.Directories, after.Storage.Directories)},
		{"links", len(after.Storage.Links) > 0 && !same(before.Storage.Links, after.Storage.Links)},
	} {
		if section.changed {
			return fmt.Errorf("ignition %s section contains changes", section.name)
		}
	}
	otherUser := slices.ContainsFunc(after.Passwd.Users, func(user types.PasswdUser) bool { return user.Name != "core" })
	if otherUser && !same(before.Passwd.Users, after.Passwd.Users) {
		return errors.New("ignition passwd user section contains unsupported changes: non-core user")
	}
	for _, file := range after.Storage.Files {
		if len(file.Append) > 0 {
			return fmt.Errorf("ignition file %s includes append", file.Path)
		}
	}
	if from.FIPS != to.FIPS {
		return errors.New("detected change to FIPS flag; refusing to modify FIPS on a running cluster")
	}
	return nil
}

// NeedsReboot is false where two rendered configs differ at most in SSH keys, the pull secret and the registries' settings.
// Before 4.7 every change reboots.
func NeedsReboot(from, to *mcfgv1.MachineConfig) bool {
	return !ReleaseOf(to).Minor().AtLeast(4, 7) || !apiequality.Semantic.DeepEqual(readAtBoot(from.Spec), readAtBoot(to.Spec))
}

type bootSettings struct {
	Spec  mcfgv1.MachineConfigSpec
	Units []types.Unit
	Files []types.File
}

func readAtBoot(spec mcfgv1.MachineConfigSpec) bootSettings {
	contents, _ := parse(spec) // Reconcilable reports one that cannot be read
	reloaded := []string{"/var/lib/kubelet/config.json", "/etc/containers/registries.conf", "/etc/containers/policy.json"}
	spec.Config.Raw = nil
	return bootSettings{
		Spec:  spec,
		Units: contents.Systemd.Units,
		Files: slices.DeleteFunc(contents.Storage.Files, func(file types.File) bool { return slices.Contains(reloaded, file.Path) }),
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/internal/apicall"
)

const vendorPassword = "hunter2-AbCdE-fGhIj"

// vendorFlags are the flags that the real tools define, as far as hopcheck or the tests use them.
// A trailing ? marks a boolean, and ! one that the tool demands.
func vendorFlags() map[string]string {
	const hcpCommon = "name! namespace infra-id "
	return map[string]string{
		"openshift-install version":         "",
		"openshift-install create cluster":  "dir log-level",
		"openshift-install destroy cluster": "dir log-level",
		"hcp version":                       "",
		"hcp create cluster aws": hcpCommon +
			"release-image pull-secret! base-domain node-pool-replicas node-upgrade-type fips? wait? timeout " +
			"region role-arn! sts-creds! instance-type",
		"hcp destroy cluster aws": hcpCommon + "region base-domain role-arn! sts-creds! preserve-iam? cluster-grace-period",
		"rosa create cluster": "cluster-name operator-roles-prefix hosted-cp? " +
			"sts? yes? watch? version mode replicas fips? subnet-ids oidc-config-id " +
			"http-proxy https-proxy no-proxy etcd-encryption? etcd-encryption-kms-arn",
		"rosa version":               "client?",
		"rosa whoami":                "region",
		"rosa edit cluster":          "cluster! channel yes?",
		"rosa create admin":          "cluster! output",
		"rosa describe cluster":      "cluster! output",
		"rosa delete cluster":        "cluster! yes? watch? best-effort?",
		"rosa delete operator-roles": "prefix mode yes?",
		"rosa list upgrades":         "cluster! machinepool output yes?",
		"rosa list machinepools":     "cluster! output",
		"rosa describe upgrade":      "cluster! machinepool yes?",
		"rosa delete upgrade":        "cluster! machinepool yes?",
		"rosa upgrade cluster":       "cluster! version mode yes? schedule-date schedule-time dry-run?",
		"rosa upgrade machinepool":   "cluster! version yes? schedule-date schedule-time",
		"oc login":                   "username kubeconfig",
	}
}

// vendorCall is one call of a fake of a vendor's tool. Its cloud is a folder of local clusters,
// and $VENDOR_TROUBLE says what goes wrong there.
type vendorCall struct {
	verb  string
	flags *pflag.FlagSet
}

func playVendor() error {
	line := strings.Join(append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...), " ")
	for verb, names := range vendorFlags() {
		if line != verb && !strings.HasPrefix(line, verb+" ") {
			continue
		}
		call := vendorCall{verb, pflag.NewFlagSet(verb, pflag.ContinueOnError)}
		for name := range strings.FieldsSeq(names) {
			if bare := strings.TrimRight(name, "?!"); strings.HasSuffix(name, "?") {
				call.flags.Bool(bare, false, "")
			} else {
				call.flags.String(bare, "", "")
			}
			if strings.HasSuffix(name, "!") && !strings.Contains(line, " --"+strings.TrimSuffix(name, "!")) {
				return fmt.Errorf("required flag %s not set", name)
			}
		}
		if err := call.flags.Parse(os.Args[len(strings.Fields(verb)):]); err != nil {
			return err
		}
		return call.play()
	}
	return fmt.Errorf("unknown command %q", line)
}

func (v vendorCall) flag(name string) string { return v.flags.Lookup(name).Value.String() }

func troubled(what string) bool {
	return slices.Contains(strings.Fields(os.Getenv("VENDOR_TROUBLE")), what)
}

func inCloud(parts ...string) string {
	return filepath.Join(append([]string{os.Getenv("VENDOR_CLOUD")}, parts...)...)
}

func cloud(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, append([]string{"cluster"}, args...)...)
	command.Env, command.Stderr = append(os.Environ(), "HOPCHECK_STATE="+inCloud()), os.Stderr
	return command.Run()
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, 0o600))
}

func cloudClient(name string) (apicall.Client, error) {
	config, err := clusters.Kubeconfig{Path: inCloud("clusters", name, "kubeconfig")}.Config()
	if err != nil {
		return apicall.Client{}, err
	}
	return apicall.New(config)
}

func (v vendorCall) play() error {
	switch v.verb {
	case "openshift-install version":
		fmt.Println(os.Args[0], "4.17.5\nbuilt from commit 0000000")
	case "openshift-install create cluster":
		return v.install()
	case "openshift-install destroy cluster":
		name, err := os.ReadFile(filepath.Join(v.flag("dir"), "metadata.json"))
		if err != nil || troubled("destroy") {
			return errors.Join(errors.New("Failed to destroy cluster"), err)
		}
		if _, err := os.Stat(inCloud("clusters", string(name))); err == nil {
			return cloud("down", string(name))
		}
	case "hcp version":
		fmt.Println("Client Version: openshift/hypershift: 0000000. " +
			"Latest supported OCP: 4.19.0\nServer Supports OCP Versions: 4.19, 4.18, 4.17")
	case "hcp create cluster aws":
		_, tag, _ := strings.Cut(v.flag("release-image"), ":")
		return errors.Join(cloud("up", v.flag("name"), "--topology", "hosted", "--version", tag, "--workers", v.flag("node-pool-replicas")),
			copyFile(inCloud("clusters", v.flag("name"), "kubeconfig"), os.Getenv("KUBECONFIG")))
	case "hcp destroy cluster aws":
		if v.flag("region") == "" || v.flag("base-domain") == "" || v.flag("infra-id") == "" {
			return errors.New("required inputs are missing")
		}
		return cloud("down", v.flag("name"))
	case "oc login":
		if password, _ := io.ReadAll(os.Stdin); string(password) != vendorPassword+"\n" {
			return errors.New("401 Unauthorized")
		}
		return copyFile(inCloud("clusters", strings.TrimPrefix(v.flags.Arg(0), "https://api."), "guest", "kubeconfig"),
			v.flag("kubeconfig"))
	default:
		return v.playROSA()
	}
	return nil
}

func (v vendorCall) install() error {
	dir := v.flag("dir")
	var config unstructured.Unstructured
	data, err := os.ReadFile(filepath.Join(dir, "install-config.yaml"))
	err = errors.Join(err, yaml.Unmarshal(data, &config.Object))
	if err != nil {
		return err
	}
	name := config.GetName()
	fmt.Printf("level=debug msg=Using %v\n", config.Object["pullSecret"])
	if err := errors.Join(os.Remove(filepath.Join(dir, "install-config.yaml")),
		os.WriteFile(filepath.Join(dir, "metadata.json"), []byte(name), 0o600)); err != nil {
		return err
	}
	fmt.Println("level=info msg=Creating infrastructure resources...")
	if troubled("hang") {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		<-ctx.Done()
		stop()
		os.Exit(8)
	} else if troubled("infrastructure") {
		fmt.Println("level=error msg=VpcLimitExceeded")
		os.Exit(4)
	}
	if err := errors.Join(cloud("up", name, "--version", "4.17.5", "--topology", "single-node"),
		copyFile(inCloud("clusters", name, "kubeconfig"), filepath.Join(dir, "auth", "kubeconfig"))); err != nil {
		return err
	}
	if troubled("operator") {
		client, err := cloudClient(name)
		absent := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator"}}
		absent.SetName("authentication")
		err = errors.Join(err, client.Create(context.Background(), absent, ""))
		if err != nil {
			return err
		}
		os.Exit(6)
	}
	fmt.Printf("level=info msg=Login to the console with user: %q, and password: %q\n", "kubeadmin", vendorPassword)
	return nil
}

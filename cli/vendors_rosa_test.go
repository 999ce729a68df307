package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (v vendorCall) playROSA() error {
	switch v.verb {
	case "rosa create cluster":
		return cloud("up", v.flag("cluster-name"), "--topology", "hosted", "--version", v.flag("version"), "--workers", v.flag("replicas"))
	case "rosa version":
		fmt.Println("INFO: 1.2.64")
		return nil
	case "rosa whoami":
		fmt.Println("AWS Account ID:               000000000000")
		return nil
	case "rosa delete operator-roles":
		return os.WriteFile(inCloud("roles-deleted"), nil, 0o600)
	}
	name := v.flag("cluster")
	client, err := cloudClient(name)
	if err != nil {
		return fmt.Errorf("ERR: There is no cluster with identifier or name '%s'", name)
	}
	var pools hyperv1.NodePoolList
	if err := client.Once.List(context.Background(), &pools); err != nil {
		return err
	}
	pool := &pools.Items[0]
	switch v.verb {
	case "rosa describe cluster":
		fmt.Printf(
			`{"kind": "Cluster", "state": "ready", "channel": %q, "version": {"available_channels": ["stable-4.17", "stable-4.18"]}}`,
			rosaChannel())
	case "rosa edit cluster":
		return os.WriteFile(inCloud("channel"), []byte(v.flag("channel")), 0o600)
	case "rosa create admin":
		fmt.Printf(`{"api_url": "https://api.%s", "password": %q, "username": "cluster-admin"}`, name, vendorPassword)
	case "rosa delete cluster":
		return cloud("down", name)
	case "rosa list upgrades":
		return json.NewEncoder(os.Stdout).Encode(rosaOffers())
	case "rosa list machinepools":
		fmt.Printf(`[{"kind": "NodePool", "id": %q, "version": {"id": "openshift-v%s"}}]`, pool.GetName(), pool.Status.Version)
	case "rosa upgrade cluster", "rosa upgrade machinepool":
		return v.scheduleUpgrade()
	case "rosa delete upgrade":
		return os.Remove(inCloud("policy" + v.flag("machinepool")))
	case "rosa describe upgrade":
		if v.flag("machinepool") != "" {
			return describeUpgrade("policy"+pool.GetName(), client, pool)
		}
		return describeUpgrade("policy", client, &hyperv1.HostedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "clusters", Name: name}})
	}
	return nil
}

func rosaChannel() string {
	edited, _ := os.ReadFile(inCloud("channel"))
	return cmp.Or(string(edited), "stable-4.17")
}

// rosaOffers has the next minor only in that minor's channel.
func rosaOffers() []string {
	if rosaChannel() == "stable-4.18" {
		return []string{"4.18.3", "4.17.7", "4.17.6"}
	}
	return []string{"4.17.7", "4.17.6"}
}

func (v vendorCall) scheduleUpgrade() error {
	version := v.flag("version")
	_, unacknowledged := os.Stat(inCloud("gate"))
	switch {
	case troubled("ignore"):
		fmt.Fprintln(os.Stderr, "WARN: There are no available upgrades")
		return nil
	case !slices.Contains(rosaOffers(), version):
		return errors.New("ERR: Expected a valid version to upgrade cluster to")
	case strings.HasPrefix(version, "4.18.") && unacknowledged != nil:
		// This call acknowledges the minor's gate, which counts only from the next.
		return errors.Join(errors.New("ERR: failed to schedule upgrade: missing version gate agreements"),
			os.WriteFile(inCloud("gate"), nil, 0o600))
	}
	return os.WriteFile(inCloud("policy"+v.flags.Arg(0)), []byte(version), 0o600)
}

// describeUpgrade also plays the service, which starts an upgrade three seconds after it was scheduled.
func describeUpgrade(policy string, client apicall.Client, object ctrl.Object) error {
	version, _ := os.ReadFile(inCloud(policy))
	info, missing := os.Stat(inCloud(policy))
	if missing != nil {
		fmt.Println("INFO: No scheduled upgrades")
		return nil //nolint:nilerr // no file is no policy
	}
	due, state := info.ModTime().Add(3*time.Second), "scheduled"
	if troubled("cancel") {
		state = "cancelled"
	} else if time.Now().After(due) {
		image := fmt.Sprintf("quay.io/openshift-release-dev/ocp-release:%s-multi", version)
		if err := client.Patch(context.Background(), object, image, "spec", "release", "image"); err != nil {
			return err
		}
		state = "started"
		if reached(object) == string(version) {
			return errors.Join(os.Remove(inCloud(policy)), describeUpgrade(policy, client, object))
		}
	}
	for _, row := range [][2]string{
		{"ID:", "1"}, {"Schedule Type:", "manual"}, {"Next Run:", due.UTC().Format("2006-01-02 15:04 MST")},
		{"Upgrade State:", state}, {"State Message:", "Upgrade is " + state}, {"Version:", string(version)},
	} {
		fmt.Printf("%-35s%s\n", row[0], row[1])
	}
	return nil
}

// reached gives the version that a NodePool or a HostedCluster has completed, or "".
func reached(object ctrl.Object) string {
	switch object := object.(type) {
	case *hyperv1.NodePool:
		return object.Status.Version
	case *hyperv1.HostedCluster:
		if newest, completed := platform.HostedNewest(object); completed {
			return newest.Version
		}
	}
	return ""
}

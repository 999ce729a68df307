package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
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
		fmt.Println(`{"kind": "Cluster", "state": "ready"}`)
	case "rosa create admin":
		fmt.Printf(`{"api_url": "https://api.%s", "password": %q, "username": "cluster-admin"}`, name, vendorPassword)
	case "rosa delete cluster":
		return cloud("down", name)
	case "rosa list upgrades":
		fmt.Println("[\n  \"4.17.7\",\n  \"4.17.6\"\n]")
	case "rosa list machinepools":
		fmt.Printf(`[{"kind": "NodePool", "id": %q, "version": {"id": "openshift-v%s"}}]`, pool.GetName(), pool.Status.Version)
	case "rosa upgrade cluster", "rosa upgrade machinepool":
		if troubled("ignore") {
			fmt.Fprintln(os.Stderr, "WARN: There are no available upgrades")
			return nil
		}
		return os.WriteFile(inCloud("policy"+v.flags.Arg(0)), []byte(v.flag("version")), 0o600)
	case "rosa delete upgrade":
		return os.Remove(inCloud("policy"))
	case "rosa describe upgrade":
		if v.flag("machinepool") != "" {
			return describeUpgrade("policy"+pool.GetName(), client, pool)
		}
		return describeUpgrade("policy", client, &hyperv1.HostedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "clusters", Name: name}})
	}
	return nil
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

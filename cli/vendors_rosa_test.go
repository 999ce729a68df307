package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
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
	pools := client.Resource(hyperv1.GroupVersion.WithResource("nodepools")).Namespace("clusters")
	listed, err := pools.List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	pool := listed.Items[0]
	poolVersion, _, _ := unstructured.NestedString(pool.Object, "status", "version")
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
		fmt.Printf(`[{"kind": "NodePool", "id": %q, "version": {"id": "openshift-v%s"}}]`, pool.GetName(), poolVersion)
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
			return describeUpgrade("policy"+pool.GetName(), pools, pool.GetName())
		}
		return describeUpgrade("policy", client.Resource(hyperv1.GroupVersion.WithResource("hostedclusters")).Namespace("clusters"), name)
	}
	return nil
}

// describeUpgrade also plays the service, which starts an upgrade three seconds after it was scheduled.
func describeUpgrade(policy string, resource dynamic.ResourceInterface, name string) error {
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
		patch := fmt.Appendf(nil, `{"spec":{"release":{"image":"quay.io/openshift-release-dev/ocp-release:%s-multi"}}}`, version)
		object, err := resource.Patch(context.Background(), name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return err
		}
		reached, _, _ := unstructured.NestedString(object.Object, "status", "version")
		if history, _, _ := unstructured.NestedSlice(object.Object, "status", "version", "history"); len(history) > 0 {
			if newest, _ := history[0].(map[string]any); newest["state"] == "Completed" {
				reached, _ = newest["version"].(string)
			}
		}
		if state = "started"; reached == string(version) {
			return errors.Join(os.Remove(inCloud(policy)), describeUpgrade(policy, resource, name))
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

package openshift

import (
	"reflect"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
)

func count(name string) manager.Column {
	return manager.Column{Name: name, Type: "number", JSONPath: ".status." + strings.ToLower(name[:1]) + name[1:]}
}

func since(condition string) manager.Column {
	return manager.Column{Name: "Since", Type: "date", JSONPath: manager.ConditionField(condition, "lastTransitionTime")}
}

// definitions gives the APIs that the simulated controllers use, with the columns that `oc get` shows on a real one.
func definitions(hosted bool, minor release.Minor) []manager.Definition {
	text, condition := manager.Text, manager.ConditionColumn
	age := manager.Column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
	all := []manager.Definition{
		{Kind: "ClusterVersion", Version: "v1", Columns: []manager.Column{
			text("Version", `.status.history[?(@.state=="Completed")].version`), condition("Available"), condition("Progressing"),
			since("Progressing"), text("Status", manager.ConditionField("Progressing", "message")),
		}},
		{Kind: "ClusterOperator", Version: "v1", ShortName: "co", Columns: []manager.Column{
			text("Version", `.status.versions[?(@.name=="operator")].version`),
			condition("Available"), condition("Progressing"), condition("Degraded"),
			since("Available"), text("Message", manager.ConditionField("Degraded", "message")),
		}},
		{Kind: "Infrastructure", Version: "v1"},
		{Kind: "Proxy", Version: "v1"},
		{Kind: "ImageContentSourcePolicy", Version: "v1alpha1"},
		ingressControllerDefinition(),
	}
	if minor.AtLeast(4, 13) {
		all = append(all, manager.Definition{
			Kind: "ImageDigestMirrorSet", Version: "v1", ShortName: "idms", Spec: reflect.TypeFor[configv1.ImageDigestMirrorSetSpec](),
		})
	}
	if hosted {
		return all
	}
	return append(all,
		manager.Definition{Kind: "MachineConfigPool", Version: "v1", ShortName: "mcp", Columns: []manager.Column{
			text("Config", ".status.configuration.name"), condition("Updated"), condition("Updating"), condition("Degraded"),
			count("MachineCount"), count("ReadyMachineCount"), count("UpdatedMachineCount"), count("DegradedMachineCount"), age,
		}},
		manager.Definition{
			Kind: "MachineConfig", Version: "v1", ShortName: "mc", NoStatus: true, Spec: reflect.TypeFor[mcfgv1.MachineConfigSpec](),
			Columns: []manager.Column{
				text("GeneratedByController", `.metadata.annotations.machineconfiguration\.openshift\.io/generated-by-controller-version`),
				text("IgnitionVersion", ".spec.config.ignition.version"), age,
			},
		},
		manager.Definition{Kind: "KubeletConfig", Version: "v1", Spec: reflect.TypeFor[mcfgv1.KubeletConfigSpec]()},
		manager.Definition{
			Kind: "ContainerRuntimeConfig", Version: "v1", ShortName: "ctrcfg", Spec: reflect.TypeFor[mcfgv1.ContainerRuntimeConfigSpec](),
		})
}

func managementDefinitions() []manager.Definition {
	text, condition := manager.Text, manager.ConditionColumn
	return []manager.Definition{
		{Kind: "HostedCluster", Version: "v1beta1", ShortName: "hc", Namespaced: true, Columns: []manager.Column{
			text("Version", `.status.version.history[?(@.state=="Completed")].version`), text("KubeConfig", ".status.kubeconfig.name"),
			text("Progress", ".status.version.history[0].state"), condition("Available"), condition("Progressing"),
		}},
		{Kind: "NodePool", Version: "v1beta1", ShortName: "np", Namespaced: true, Columns: []manager.Column{
			text("Cluster", ".spec.clusterName"), count("Replicas"), text("Version", ".status.version"), condition("UpdatingVersion"),
		}},
	}
}

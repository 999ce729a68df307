package olm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

const (
	operatorGroups = "operatorgroups.operators.coreos.com"
	clusterRoles   = "clusterroles.rbac.authorization.k8s.io"
	roleBindings   = "clusterrolebindings.rbac.authorization.k8s.io"
)

// Plan lists the changes that a hop would make, and makes none. The zero Hop is the start, which installs the operators.
func (d *Driver) Plan(hop scenario.Hop, cluster *snapshot.Snapshot) []change.Change {
	if hop.Operator != "" {
		return d.planHop(hop, cluster)
	}
	var changes []change.Change
	var namespaces []string
	for _, listed := range d.scenario.Operators {
		operator := listed.WithDefaults()
		exists := targetOf(d.scenario, operator).Installation(cluster).Exists
		if !exists && !hasNamespace(cluster, operator) && !slices.Contains(namespaces, operator.Namespace) {
			namespaces = append(namespaces, operator.Namespace)
			changes = append(changes, describe("create Namespace "+operator.Namespace, may("create", "namespaces", "", "")))
		}
		if operator.Extension && !exists {
			changes = append(changes, planExtension(operator)...)
		} else if !operator.Extension {
			changes = append(changes, d.planSubscription(operator, cluster)...)
		}
		changes = append(changes, d.planOperands(operator)...)
	}
	return changes
}

func describe(description string, needs ...change.Permission) change.Change {
	return change.Change{Description: description, Needs: needs}
}

func may(verb, resource, namespace, name string) change.Permission {
	return change.Permission{Verb: verb, Resource: schema.ParseGroupResource(resource), Namespace: namespace, Name: name}
}

func mayPatch(ref snapshot.Ref) change.Permission {
	return may("patch", snapshot.Resource(ref.Kind), ref.Namespace, ref.Name)
}

func (d *Driver) planSubscription(operator scenario.Operator, cluster *snapshot.Snapshot) []change.Change {
	namespace := operator.Namespace
	installed := targetOf(d.scenario, operator).Installation(cluster)
	approve := d.planApproval("the InstallPlan that installs "+operator.Package, operator, cluster)
	switch {
	case installed.Version != "":
		return nil
	case installed.Exists:
		return []change.Change{approve}
	}
	subscribe := fmt.Sprintf("create Subscription %s/%s to %s of catalog %s/%s, under %s approval",
		namespace, operator.Package, cmp.Or(operator.StartingCSV, "the newest version"), operator.CatalogNamespace, operator.Catalog,
		d.approvalAtInstall(operator))
	if operator.Channel != "" {
		subscribe += ", on channel " + operator.Channel
	}
	return []change.Change{
		describe(fmt.Sprintf("create OperatorGroup %s/%[1]s, unless the namespace has one", namespace),
			may("list", operatorGroups, namespace, ""), may("create", operatorGroups, namespace, "")),
		describe(subscribe, may("create", snapshot.Resource("Subscription"), namespace, "")),
		approve,
	}
}

// planApproval names the operators that are in the namespace now, since each one can end up in the same plan.
func (d *Driver) planApproval(plans string, operator scenario.Operator, cluster *snapshot.Snapshot) change.Change {
	target := targetOf(d.scenario, operator)
	description := fmt.Sprintf("approve %s, with the dependencies that OLM adds", plans)
	if len(operator.AlsoUpgrade) > 0 {
		description += " and any update of " + strings.Join(operator.AlsoUpgrade, ", ")
	}
	if held := heldBack(cluster, target); len(held) > 0 {
		description += "; a plan that also moves " + strings.Join(held, " or ") + " is not approved, and ends the run"
	}
	return describe(description,
		may("patch", snapshot.Resource("InstallPlan"), operator.Namespace, ""), mayPatch(target.Installation(cluster).Object))
}

func planExtension(operator scenario.Operator) []change.Change {
	create := describe(fmt.Sprintf("create ClusterExtension %s at %s, in namespace %s",
		operator.Package, operator.StartingVersion, operator.Namespace),
		may("create", snapshot.Resource(extensionKind), "", ""))
	if operator.ServiceAccount != "" {
		return []change.Change{create}
	}
	account := fmt.Sprintf(
		"create ServiceAccount %s/%s and ClusterRoleBinding %s, which makes it cluster-admin, if this OLM installs with an account",
		operator.Namespace, installerAccount(operator), installerBinding(operator))
	return []change.Change{
		describe(account,
			may("create", "serviceaccounts", operator.Namespace, ""),
			may("create", roleBindings, "", ""), may("bind", clusterRoles, "", "cluster-admin")),
		create,
	}
}

func (d *Driver) planOperands(operator scenario.Operator) (changes []change.Change) {
	objects, _ := operands(operator) // the scenario has been validated
	for _, object := range objects {
		changes = append(changes, describe(createStep(object, operator)+", unless it exists", d.mayCreate(object, operator.Namespace)))
	}
	return changes
}

// mayCreate guesses the resource of a kind that only the operator will bring, and takes it to be namespaced.
func (d *Driver) mayCreate(object *unstructured.Unstructured, namespace string) change.Permission {
	kind := object.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	namespace = cmp.Or(object.GetNamespace(), namespace)
	mapping, err := d.Client.Once.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err == nil {
		resource = mapping.Resource
	}
	if err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return change.Permission{Verb: "create", Resource: resource.GroupResource(), Namespace: namespace}
}

func (d *Driver) planHop(hop scenario.Hop, cluster *snapshot.Snapshot) (changes []change.Change) {
	operator := d.settings(hop.Operator)
	ref := targetOf(d.scenario, operator).Installation(cluster).Object
	name := strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/")
	to := cmp.Or(map[string]string{scenario.ClusterMinor: "the cluster's minor", scenario.NextVersion: "its next version"}[hop.To], hop.To)
	if hop.Channel != "" {
		changes = append(changes, describe(fmt.Sprintf("set the channel of %s %s to %s", ref.Kind, name, hop.Channel), mayPatch(ref)))
	}
	if operator.Extension {
		return append(changes, describe(fmt.Sprintf("set the version of %s %s to %s, by way of earlier ones if OLM has no direct edge",
			ref.Kind, name, to), mayPatch(ref)))
	}
	if automatic(operator) {
		changes = append(changes,
			describe(fmt.Sprintf("switch Subscription %s from Manual to Automatic approval until OLM has planned %s", name, to),
				mayPatch(ref), may("get", snapshot.Resource(ref.Kind), ref.Namespace, ref.Name)))
	}
	return append(changes,
		describe(fmt.Sprintf("annotate Subscription %s, to wake OLM between two versions", name), mayPatch(ref)),
		d.planApproval(fmt.Sprintf("each InstallPlan that takes %s towards %s", operator.Package, to), operator, cluster))
}

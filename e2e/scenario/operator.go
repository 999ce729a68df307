package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

const (
	// ClusterMinor, as an operator hop's To, means the minor that the cluster is at by then.
	ClusterMinor = "cluster"
	// NextVersion, as an operator hop's To, means whichever version OLM offers after the installed one.
	NextVersion = "next"
)

// Operator is an operator to install through OLM before the first hop.
type Operator struct {
	Package          string            `json:"package" shorthand:"true" jsonschema:"The package's name in its catalog."`
	Namespace        string            `json:"namespace,omitempty" jsonschema:"Where to install it. Default: the package's name."`
	Catalog          string            `json:"catalog,omitempty" jsonschema:"The CatalogSource (default: redhat-operators), or for an extension the ClusterCatalog (default: any)."`
	CatalogNamespace string            `json:"catalogNamespace,omitempty" jsonschema:"The CatalogSource's namespace. Default: openshift-marketplace."`
	Channel          string            `json:"channel,omitempty" jsonschema:"Default: the package's default channel."`
	StartingCSV      string            `json:"startingCSV,omitempty" jsonschema:"The CSV to install. Default: the channel's newest."`
	Approval         string            `json:"approval,omitempty" jsonschema:"Manual (default), under which hopcheck approves one CSV at a time, or Automatic. An operator that has hops is Automatic only during them."`
	AlsoUpgrade      []string          `json:"alsoUpgrade,omitempty" jsonschema:"Other packages in the namespace that may move when OLM puts them in this operator's InstallPlan. Default: none."`
	AllNamespaces    bool              `json:"allNamespaces,omitempty" jsonschema:"Have the operator watch every namespace, and not only its own."`
	Extension        bool              `json:"extension,omitempty" jsonschema:"Install it as an OLM v1 ClusterExtension."`
	StartingVersion  string            `json:"startingVersion,omitempty" jsonschema:"The version to install, which an extension needs."`
	ServiceAccount   string            `json:"serviceAccount,omitempty" jsonschema:"The account that installs an extension, on an OLM that uses one. Default: a new one bound to cluster-admin."`
	Config           json.RawMessage   `json:"config,omitempty" jsonschema:"An extension's inline configuration, such as its watchNamespace."`
	Manifests        []json.RawMessage `json:"manifests,omitempty" jsonschema:"Objects to create once the operator runs, such as its custom resource."`
	Converged        []Operand         `json:"converged,omitempty" jsonschema:"How to tell that the operands have converged."`
}

// Operand says when one object of an operator's has converged.
type Operand struct {
	APIVersion string `json:"apiVersion" jsonschema:"The object's API version."`
	Kind       string `json:"kind" jsonschema:"The object's kind."`
	Namespace  string `json:"namespace,omitempty" jsonschema:"Default: the operator's, unless the kind has no namespaces."`
	Name       string `json:"name" jsonschema:"The object's name."`
	Expression string `json:"expression" jsonschema:"CEL that is true once it has converged. 'self' is the object, and 'version' the operator's."`
}

func approvals() []string { return []string{"Manual", "Automatic"} }

// WithDefaults fills in what the operator leaves unset, first from what hopcheck knows of its package.
func (o Operator) WithDefaults() Operator {
	var known Operator
	if data, err := fixtures.Read("operators", o.Package); err == nil {
		strictyaml.Decode(o.Package, data, &known) // a test keeps the fixtures valid
	}
	o.Namespace = cmp.Or(o.Namespace, known.Namespace, o.Package)
	o.Channel = cmp.Or(o.Channel, known.Channel)
	if o.Manifests == nil {
		o.Manifests = known.Manifests
	}
	if o.Converged == nil {
		o.Converged = known.Converged
	}
	if !o.Extension {
		o.Catalog, o.CatalogNamespace = cmp.Or(o.Catalog, "redhat-operators"), cmp.Or(o.CatalogNamespace, "openshift-marketplace")
		o.Approval = cmp.Or(o.Approval, "Manual")
	}
	return o
}

func (s *Scenario) checkOperators(reject rejecter) {
	for i, operator := range s.Operators {
		at := fmt.Sprintf("operators[%d]", i)
		if slices.ContainsFunc(s.Operators[:i], func(earlier Operator) bool { return earlier.Package == operator.Package }) {
			reject(at+".package", operator.Package+" is listed twice; keep one")
		}
		operator.WithDefaults().check(at, reject)
	}
}

func (o Operator) check(at string, reject rejecter) {
	if len(validation.IsDNS1123Subdomain(o.Package)) > 0 {
		reject(at+".package", fmt.Sprintf("%q is not a package's name; take one from `oc get packagemanifests`", o.Package))
	} else if len(validation.IsDNS1123Label(o.Namespace)) > 0 {
		reject(at+".namespace", fmt.Sprintf("%q cannot name a namespace; use lower-case letters, digits and dashes", o.Namespace))
	}
	reject.unlessAmong(at+".approval", o.Approval, approvals())
	_, versionErr := release.Parse(o.StartingVersion)
	switch {
	case o.Extension && (o.StartingCSV != "" || o.Approval != "" || o.CatalogNamespace != "" || o.AllNamespaces):
		reject(at+".extension", "an extension has no startingCSV, approval, catalogNamespace or allNamespaces; remove them")
	case o.Extension && len(o.AlsoUpgrade) > 0:
		reject(at+".alsoUpgrade", "an extension is upgraded by itself, with no InstallPlan; remove this")
	case o.Extension && versionErr != nil:
		reject(at+".startingVersion", "an extension that is not pinned upgrades by itself; give a version like 1.0.0")
	case !o.Extension && o.StartingVersion+o.ServiceAccount != "":
		reject(at, "startingVersion and serviceAccount are for extensions; use startingCSV, or set extension: true")
	}
	o.checkConfig(at+".config", reject)
	for i, other := range o.AlsoUpgrade {
		if other == o.Package || len(validation.IsDNS1123Subdomain(other)) > 0 {
			reject(fmt.Sprintf("%s.alsoUpgrade[%d]", at, i),
				fmt.Sprintf("%q is not another package's name; take one from the PACKAGE column of `oc get subscriptions`", other))
		}
	}
	checkManifests(at, o.Manifests, reject)
	for i, operand := range o.Converged {
		operand.check(fmt.Sprintf("%s.converged[%d]", at, i), reject)
	}
}

func (o Operator) checkConfig(at string, reject rejecter) {
	var settings map[string]json.RawMessage
	switch {
	case o.Config == nil:
	case !o.Extension:
		reject(at, "config is for extensions; remove it, or set extension: true")
	case json.Unmarshal(o.Config, &settings) != nil || len(settings) == 0:
		reject(at, "expected at least one \"key: value\"; write it like {watchNamespace: shop}")
	}
}

func checkManifests(at string, manifests []json.RawMessage, reject rejecter) {
	for i, manifest := range manifests {
		var object metav1.PartialObjectMetadata
		if json.Unmarshal(manifest, &object) != nil || object.APIVersion == "" || object.Kind == "" || object.Name == "" {
			reject(fmt.Sprintf("%s.manifests[%d]", at, i), "not a Kubernetes object; give it apiVersion, kind and metadata.name")
		}
	}
}

func (o Operand) check(at string, reject rejecter) {
	if o.APIVersion == "" || o.Kind == "" || o.Name == "" {
		reject(at, "no object is named; give apiVersion, kind and name")
	}
	if err := expression.Check(o.Expression); err != nil {
		reject(at+".expression", fmt.Sprintf("not valid CEL: %v; write it like self.status.version == version", err))
	}
}

func (s *Scenario) checkOperatorHop(at string, hop Hop, reject rejecter) {
	var packages []string
	for _, operator := range s.Operators {
		packages = append(packages, operator.Package)
		if operator.Package == hop.Operator && operator.Extension && hop.To == NextVersion {
			reject(at+".to", "OLM v1 cannot be asked for just one step; give a version like 1.2.0 or 1.2")
		}
	}
	if len(packages) == 0 {
		reject(at+".operator", "the scenario installs no operator; list "+hop.Operator+" under \"operators\"")
	} else {
		reject.unlessAmong(at+".operator", hop.Operator, packages)
	}
	_, err := release.Parse(hop.To)
	if err != nil && hop.To != ClusterMinor && hop.To != NextVersion {
		reject(at+".to", fmt.Sprintf("%q is not an operator's version; write it like 1.2.0 or 1.2, %q for the cluster's minor, or %q",
			hop.To, ClusterMinor, NextVersion))
	}
	if !reflect.DeepEqual(hop, Hop{Operator: hop.Operator, To: hop.To, Channel: hop.Channel}) {
		reject(at, "an operator's hop takes only operator, to and channel; remove the rest")
	}
}

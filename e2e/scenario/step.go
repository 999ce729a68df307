package scenario

import (
	"encoding/json"
	"time"
)

// Step is one thing that a test does. Exactly one field is set.
type Step struct {
	Apply  *Apply  `json:"apply,omitempty" jsonschema:"Create objects, or merge them into those that exist."`
	Patch  *Patch  `json:"patch,omitempty" jsonschema:"Change objects that exist."`
	Delete *Delete `json:"delete,omitempty" jsonschema:"Delete objects, and wait until they are gone."`
	Assert *Assert `json:"assert,omitempty" jsonschema:"Something that must hold now."`
	Wait   *Wait   `json:"wait,omitempty" jsonschema:"Something that must come to hold."`
	Always *Assert `json:"always,omitempty" jsonschema:"In during: something that must hold from this step until the hop ends."`
	When   *When   `json:"when,omitempty" jsonschema:"In during: wait for a point in the hop."`
	Exec   *Exec   `json:"exec,omitempty" jsonschema:"Run a command in a pod."`
	Run    *Run    `json:"run,omitempty" jsonschema:"Run a program on this machine, with KUBECONFIG set. It needs --allow-run."`
}

// Objects names the objects of a step: one by its name, or any number by their labels.
type Objects struct {
	APIVersion    string    `json:"apiVersion" jsonschema:"The objects' API version."`
	Kind          string    `json:"kind" jsonschema:"The objects' kind."`
	Namespace     string    `json:"namespace,omitempty" jsonschema:"Default: the test's own, unless the kind has no namespaces."`
	AllNamespaces bool      `json:"allNamespaces,omitempty" jsonschema:"Have the selector look in every namespace."`
	Name          string    `json:"name,omitempty" jsonschema:"The object's name."`
	Selector      *Selector `json:"selector,omitempty" jsonschema:"Labels to choose the objects by, like app=web. An empty one takes all."`
	AllowNone     bool      `json:"allowNone,omitempty" jsonschema:"Go on if there is no such object."`
}

// Apply creates objects, or merges them into those that exist.
type Apply struct {
	File      string            `json:"file,omitempty" shorthand:"true" jsonschema:"A file of manifests, relative to the scenario."`
	Manifests []json.RawMessage `json:"manifests,omitempty" jsonschema:"The objects. Their default namespace is the test's own."`
}

// Patch changes objects by one of three sorts of patch.
type Patch struct {
	Objects
	Limit     int             `json:"limit,omitempty" jsonschema:"Change only this many of the selected objects, the first by name."`
	Merge     json.RawMessage `json:"merge,omitempty" jsonschema:"A JSON merge patch. It replaces lists, and null removes a field."`
	Strategic json.RawMessage `json:"strategic,omitempty" jsonschema:"A strategic merge patch, for Kubernetes' own kinds."`
	JSON      json.RawMessage `json:"json,omitempty" jsonschema:"A JSON patch: a list of op, path and value."`
}

// Delete deletes objects, and waits until they are gone.
type Delete struct {
	Objects
	Limit   int           `json:"limit,omitempty" jsonschema:"Delete only this many of the selected objects, the first by name."`
	Timeout time.Duration `json:"timeout,omitempty" jsonschema:"How long they may take to go. Default: the accept time."`
}

// Assert is something that must be true of each of the objects.
type Assert struct {
	Objects
	Expression string `json:"expression,omitempty" jsonschema:"CEL. 'self' is the object and 'oldSelf' what it was just before the hop; 'version' and 'oldVersion' are the cluster's."`
	Absent     bool   `json:"absent,omitempty" jsonschema:"In place of an expression: there must be no such object."`
}

// Wait is an Assert that has time to come true.
type Wait struct {
	Assert
	Timeout time.Duration `json:"timeout,omitempty" jsonschema:"Default: the accept time, and in during the rest of the hop."`
}

// The states of a node that When can wait for.
const (
	NodeDraining  = "draining"
	NodeRebooting = "rebooting"
)

// When is a point in a hop. Exactly one field is set.
type When struct {
	Operators *int   `json:"operators,omitempty" jsonschema:"The percentage of cluster operators that report the new version, from 0 to 99."`
	Node      string `json:"node,omitempty" jsonschema:"What the update is doing to some node: draining or rebooting."`
}

// Program is a command with its arguments, and what it must give. No shell reads it.
type Program struct {
	Command    []string      `json:"command" shorthand:"true" verbatim:"true" jsonschema:"The program and its arguments."`
	Expression string        `json:"expression,omitempty" jsonschema:"CEL on self.stdout, self.stderr and self.exitCode. Unless it reads the exit code, that must be 0."`
	Timeout    time.Duration `json:"timeout,omitempty" jsonschema:"Default: the accept time."`
}

// Exec runs a command in a pod.
type Exec struct {
	APIVersion string    `json:"apiVersion,omitempty" jsonschema:"Optional: v1."`
	Kind       string    `json:"kind,omitempty" jsonschema:"Optional: Pod."`
	Namespace  string    `json:"namespace,omitempty" jsonschema:"Default: the test's own."`
	Name       string    `json:"name,omitempty" jsonschema:"The pod's name."`
	Selector   *Selector `json:"selector,omitempty" jsonschema:"Labels to choose the pod by. The first that runs is taken."`
	Container  string    `json:"container,omitempty" jsonschema:"Default: the one that kubectl would take."`
	Program
}

// Pods gives those among which the command's pod is.
func (e Exec) Pods() Objects {
	return Objects{APIVersion: "v1", Kind: "Pod", Namespace: e.Namespace, Name: e.Name, Selector: e.Selector}
}

// Run runs a program on the machine that runs hopcheck.
type Run struct {
	Program
	// Dir is the folder to run in. Load sets it to the scenario's.
	Dir string `json:"-"`
}

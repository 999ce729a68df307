package suites

import (
	"slices"
	"testing"
	"time"

	"github.com/blang/semver/v4"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func extensionScenario(more, to string) string {
	return "operators: [{package: demo, namespace: operators, extension: true, startingVersion: 1.0.0" + more + "}]\n" +
		"path: [{operator: demo, to: " + to + "}]\n"
}

func extensionOf(state sample.Cluster) *unstructured.Unstructured {
	found, _ := state[snapshot.Ref{Kind: "ClusterExtension", Name: "demo"}].(*unstructured.Unstructured)
	return found
}

func (f *fixture) extensionField(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(extensionOf(f.state()).Object, path...)
	return value
}

// playExtension plays OLM v1 on a catalog in which each version replaces the one before it. Installed is told of each new one.
func (f *fixture) playExtension(versions []string, installed func(sample.Cluster)) {
	for {
		f.cluster.Sleep(10 * time.Second)
		f.cluster.Edit(func(state sample.Cluster) {
			object := extensionOf(state)
			if object == nil {
				return
			}
			var extension platform.ClusterExtension
			utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &extension))
			before := extension.Status.Install.Bundle.Version
			resolveExtension(&extension, versions)
			if extension.Status.Install.Bundle.Version != before && installed != nil {
				installed(state)
			}
			status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&extension.Status)
			utilruntime.Must(err)
			object.Object["status"] = status
		})
	}
}

// resolveExtension takes the newest version in the range that is the installed one or its successor.
func resolveExtension(extension *platform.ClusterExtension, versions []string) {
	bundle := &extension.Status.Install.Bundle
	if i := slices.Index(versions, bundle.Version); i >= 0 {
		versions = versions[i:min(i+2, len(versions))]
	}
	progressing := metav1.Condition{Type: "Progressing", Status: "True", Reason: "Retrying", ObservedGeneration: extension.Generation}
	progressing.Message = `no bundles found for package "demo"`
	for _, version := range versions {
		if semver.MustParseRange(extension.Spec.Source.Catalog.Version)(semver.MustParse(version)) {
			bundle.Version, progressing.Reason, progressing.Message = version, "Succeeded", ""
		}
	}
	extension.Status.Conditions = []metav1.Condition{progressing, {Type: "Installed", Status: "True"}}
}

func TestAnExtensionGoesEdgeByEdgeAndEachVersionGetsToRun(t *testing.T) {
	for _, to := range []string{"1.3.0", `"1.3"`} {
		t.Run(to, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				var ran []string
				go f.playExtension([]string{"1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0"}, func(state sample.Cluster) {
					state.AddDeployment("operators", "demo", "worker-0")
					state.Starting("demo-0")
					time.AfterFunc(3*time.Minute, func() {
						f.cluster.Edit(func(state sample.Cluster) {
							state.AddDeployment("operators", "demo", "worker-0")
							running, _, _ := unstructured.NestedString(extensionOf(state).Object, "status", "install", "bundle", "version")
							ran = append(ran, running)
						})
					})
				})

				result := f.run(report.Passed, extensionScenario("", to))

				f.Expect(result.Hops[0]).To(And(HaveField("From", "1.0.0"), HaveField("Version", "1.3.0")))
				f.cluster.Edit(func(sample.Cluster) { f.Expect(ran).To(Equal([]string{"1.0.0", "1.1.0", "1.2.0", "1.3.0"})) })
				f.Expect(result).To(haveNote("extension demo 1.3.0 is installed in namespace operators"))
			})
		})
	}
}

func TestAnExtensionWithNoWayToItsTargetIsNamedAndItsRequestWithdrawn(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playExtension([]string{"1.0.0", "1.1.0", "1.3.0"}, nil)

		result := f.run(report.Failed, extensionScenario("", "1.2.0"))

		f.Expect(result).To(And(blame("ClusterExtension/demo"), haveNote("was withdrawn")))
		f.Expect(result.Causes[0].Summary).To(ContainSubstring("no bundle that succeeds 1.1.0 is 1.2.0"))
		f.Expect(result.Hops[0].Ending).To(Equal(report.Proven))
		f.Expect(f.extensionField("spec", "source", "catalog", "version")).To(Equal("1.1.0"))
	})
}

// requireAccount is the schema of the first releases of OLM v1, which also have no spec.config.
func requireAccount(_ sample.Cluster, created snapshot.Object) error {
	extension, untyped := created.(*unstructured.Unstructured)
	if !untyped || extension.GetKind() != "ClusterExtension" {
		return nil
	}
	unstructured.RemoveNestedField(extension.Object, "spec", "config")
	if name, _, _ := unstructured.NestedString(extension.Object, "spec", "serviceAccount", "name"); name == "" {
		missing := field.Required(field.NewPath("spec", "serviceAccount"), "")
		return apierrors.NewInvalid(extension.GroupVersionKind().GroupKind(), extension.GetName(), field.ErrorList{missing})
	}
	return nil
}

func TestAnExtensionGetsAnAdministratorsAccountOnlyWhereOLMNeedsOne(t *testing.T) {
	for name, test := range map[string]struct {
		admit    func(sample.Cluster, snapshot.Object) error
		settings string
		account  any
		bindings int
	}{
		"ignored":            {nil, "", nil, 0},
		"required":           {requireAccount, "", "demo-installer", 1},
		"required and given": {requireAccount, ", serviceAccount: mine", "mine", 0},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Admit = test.admit
				go f.playExtension([]string{"1.0.0", "1.1.0"}, nil)

				result := f.run(report.Passed, extensionScenario(test.settings, "1.1.0"))

				f.Expect([]any{f.extensionField("spec", "serviceAccount", "name")}).To(Equal([]any{test.account}))
				f.Expect(f.writesTo("ClusterRoleBinding")).To(HaveLen(test.bindings))
				if test.bindings > 0 {
					f.Expect(result).To(haveNote("oc delete clusterrolebinding/hopcheck-demo-installer"))
				}
			})
		})
	}
}

func TestAnExtensionIsGivenItsConfigWhichIsNotRecorded(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playExtension([]string{"1.0.0", "1.1.0"}, nil)

		f.run(report.Passed, extensionScenario(", config: {watchNamespace: shop}", "1.1.0"))

		f.Expect(f.extensionField("spec", "config")).
			To(Equal(map[string]any{"configType": "Inline", "inline": map[string]any{"watchNamespace": "shop"}}))
		recording, err := OpenRecording(f.folder())
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(recording.Scenario()).To(HaveField("Operators", ConsistOf(HaveField("Config", BeEmpty()))))
	})
}

func TestAConfigThatTheClusterWouldDropIsBadInput(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Admit = requireAccount

		outcome := f.runOnly(extensionScenario(", config: {watchNamespace: shop}", "1.1.0"))

		f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring("has no spec.config"))))
		f.Expect(slices.Concat(f.writesTo("ClusterExtension"), f.writesTo("ClusterRoleBinding"))).To(BeEmpty())
	})
}

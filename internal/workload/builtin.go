package workload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const builtInName = "built-in"

type facts struct {
	*State
	Image, BudgetAPI, Job string
	OpenShift, Seccomp    bool
}

func schedulable(cluster *snapshot.Snapshot) (count int) {
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		repels := func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
		if platform.NodeReady(node) && node.Labels[corev1.LabelOSStable] == "linux" && !slices.ContainsFunc(node.Spec.Taints, repels) {
			count++
		}
	}
	return count
}

// restrictable is false before OpenShift 4.11, whose restricted SCC refuses a seccomp profile.
func restrictable(cluster *snapshot.Snapshot) bool {
	if cluster.Version() == nil {
		return true
	}
	version, _ := release.Parse(cluster.Version().Status.Desired.Version)
	return version.Minor().AtLeast(4, 11)
}

func (s *Set) facts(cluster *snapshot.Snapshot) facts {
	return facts{State: s.State, Image: s.settings.Image, OpenShift: cluster.Version() != nil, Seccomp: restrictable(cluster)}
}

func (f facts) render(part string) (objects []*unstructured.Unstructured, err error) {
	text, err := fixtures.Read("workloads", builtInName)
	if err != nil {
		return nil, err
	}
	var filled bytes.Buffer
	if err := template.Must(template.New(builtInName).Parse(string(text))).ExecuteTemplate(&filled, part, f); err != nil {
		return nil, err
	}
	for documents := yaml.NewYAMLToJSONDecoder(&filled); ; {
		object := &unstructured.Unstructured{}
		if err := documents.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

func (s *Set) serves(ctx context.Context, apiVersion, kind string) (served bool, err error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	err = apicall.Retry(ctx, func(context.Context) error {
		_, err := s.client.For(object, s.Namespace)
		if served = err == nil; errors.Is(err, apicall.ErrNotServed) {
			return nil
		}
		return err
	})
	return served, err
}

func (s *Set) builtIn(ctx context.Context, cluster *snapshot.Snapshot) ([]*unstructured.Unstructured, error) {
	f := s.facts(cluster)
	f.BudgetAPI = "policy/v1"
	modern, budgetErr := s.serves(ctx, f.BudgetAPI, "PodDisruptionBudget")
	if !modern {
		f.BudgetAPI = "policy/v1beta1"
	}
	routed, routeErr := s.serves(ctx, "route.openshift.io/v1", "Route")
	classErr := s.chooseClass(ctx)
	objects, err := f.render(builtInName)
	if err = cmp.Or(budgetErr, routeErr, classErr, err); err != nil || !routed {
		return objects, err
	}
	route, err := f.render("route")
	return append(objects, route...), err
}

func (s *Set) chooseClass(ctx context.Context) error {
	if s.StorageClass = s.settings.StorageClass; s.StorageClass != "" {
		return nil
	}
	return apicall.Retry(ctx, func(ctx context.Context) error {
		classes, err := s.core.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("list the storage classes: %w", err)
		}
		for _, class := range classes.Items {
			// A class without a provisioner has only the volumes that someone made for other work.
			if class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" && class.Provisioner != "kubernetes.io/no-provisioner" {
				s.StorageClass = class.Name
			}
		}
		return nil
	})
}

func (s *Set) job(step int) snapshot.Ref {
	return snapshot.Ref{Kind: "Job", Namespace: s.Namespace, Name: fmt.Sprint("check-", step)}
}

// StartJob starts a step's Job, which reads the ConfigMap, the Secret, and both Services by name.
func (s *Set) StartJob(ctx context.Context, cluster *snapshot.Snapshot, step int) ([]snapshot.Ref, error) {
	if s.Replicas == 0 {
		return nil, nil
	}
	f := s.facts(cluster)
	f.Job = s.job(step).Name
	objects, err := f.render("job")
	if err != nil {
		return nil, err
	}
	return s.create(ctx, objects)
}

package platform

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// InjectProxyAnnotation lists the containers of a platform workload that get the Proxy's settings.
const InjectProxyAnnotation = "config.openshift.io/inject-proxy"

// ProxyVariables gives the settings in force as environment variables, or none without a proxy.
func ProxyVariables(proxy *configv1.Proxy) []corev1.EnvVar {
	if proxy == nil || proxy.Status.HTTPProxy+proxy.Status.HTTPSProxy == "" {
		return nil
	}
	return slices.DeleteFunc([]corev1.EnvVar{
		{Name: "HTTP_PROXY", Value: proxy.Status.HTTPProxy},
		{Name: "HTTPS_PROXY", Value: proxy.Status.HTTPSProxy}, {Name: "NO_PROXY", Value: proxy.Status.NoProxy},
	}, func(variable corev1.EnvVar) bool { return variable.Value == "" })
}

// LackingProxy gives the variables that a workload should have from the Proxy at a release, and does not.
func LackingProxy(workload metav1.Object, proxy *configv1.Proxy, minor release.Minor) []string {
	variables := ProxyVariables(proxy)
	rollout, _ := RolloutOf(workload)
	if len(variables) == 0 || rollout.Template == nil || !strings.HasPrefix(workload.GetNamespace(), "openshift-") {
		return nil
	}
	containers := strings.Split(workload.GetAnnotations()[InjectProxyAnnotation], ",")
	// The daemon has no annotation. It has pulled the OS itself, and not through the host, since 4.6.
	if workload.GetNamespace() == MachineConfigNamespace && workload.GetName() == MachineConfigDaemonName && minor.AtLeast(4, 6) {
		containers = append(containers, MachineConfigDaemonName)
	}
	var lacking []string
	for _, variable := range variables {
		if slices.ContainsFunc(slices.Concat(rollout.Template.Spec.InitContainers, rollout.Template.Spec.Containers),
			func(c corev1.Container) bool {
				return slices.Contains(containers, c.Name) && !slices.ContainsFunc(c.Env, func(own corev1.EnvVar) bool {
					return own.Name == variable.Name && (own.Value != "" || own.ValueFrom != nil)
				})
			}) {
			lacking = append(lacking, variable.Name)
		}
	}
	return lacking
}

package kubelet

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

var echo = regexp.MustCompile(`\becho (?:'([^']*)'|"([^"]*)"|([^;&|>]*))`)

// output gives what a container's command would echo.
func output(container corev1.Container) string {
	var lines strings.Builder
	for _, match := range echo.FindAllStringSubmatch(commandLine(container), -1) {
		lines.WriteString(strings.TrimSpace(match[1]+match[2]+match[3]) + "\n")
	}
	return lines.String()
}

func (k *Kubelets) serveLog(response http.ResponseWriter, request *http.Request) {
	pod := snapshot.Get[*corev1.Pod](k.Cluster(), request.PathValue("namespace"), request.PathValue("pod"))
	if pod == nil {
		http.NotFound(response, request)
		return
	}
	response.Header().Set("Content-Type", "text/plain")
	for _, container := range pod.Spec.Containers {
		if container.Name == request.PathValue("container") {
			fmt.Fprintf(response, "stand-in container %s started from %s\n%s", container.Name, container.Image, output(container))
		}
	}
}

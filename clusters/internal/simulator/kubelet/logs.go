package kubelet

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const logLinesKept = 200

type logLine struct {
	at   time.Time
	text string
}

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
	var lines []logLine
	for _, container := range pod.Spec.Containers {
		if container.Name == request.PathValue("container") {
			start := fmt.Sprintf("simulated container %s started from %s\n%s", container.Name, container.Image, output(container))
			for text := range strings.Lines(start) {
				lines = append(lines, logLine{pod.CreationTimestamp.Time, text})
			}
		}
	}
	k.mutex.Lock()
	lines = append(lines, k.logs[pod.UID]...)
	k.mutex.Unlock()
	for _, line := range lines {
		if request.URL.Query().Get("timestamps") == "true" {
			fmt.Fprint(response, line.at.UTC().Format(time.RFC3339Nano), " ")
		}
		fmt.Fprint(response, line.text)
	}
}

// Log adds a line to a pod's log, for the simulated controller that plays it.
func (k *Kubelets) Log(pod *corev1.Pod, text string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.logs == nil {
		k.logs = map[types.UID][]logLine{}
	}
	lines := k.logs[pod.UID]
	k.logs[pod.UID] = append(lines[max(len(lines)-logLinesKept, 0):], logLine{time.Now(), text + "\n"})
}

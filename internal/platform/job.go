package platform

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnpackLabel marks the Jobs with which OLM unpacks a bundle. Retries share its value.
const UnpackLabel = "operatorframework.io/bundle-unpack-ref"

// CronJobOf gives the name of the CronJob that started a Job, or "".
func CronJobOf(job *batchv1.Job) string {
	if owner := metav1.GetControllerOfNoCopy(job); owner != nil && owner.Kind == "CronJob" {
		return owner.Name
	}
	return ""
}

// JobSeries gives a key that repeated runs of the same work share, or "" for a Job that runs once.
func JobSeries(job *batchv1.Job) string {
	return cmp.Or(CronJobOf(job), job.Labels[UnpackLabel], job.GenerateName)
}

// UnpacksBundle reports whether a container's command is OLM's for unpacking a bundle.
func UnpacksBundle(command []string) bool {
	return slices.Contains(command, "bundle") && slices.Contains(command, "extract")
}

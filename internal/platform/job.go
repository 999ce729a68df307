package platform

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnpackLabel marks the Jobs with which OLM unpacks a bundle. Retries share its value.
const UnpackLabel = "operatorframework.io/bundle-unpack-ref"

// GatheringLabel marks the Jobs that the Insights operator starts every two hours. They have no owner.
const GatheringLabel = "insights-gathering"

// downloadPrefix begins the names of the Jobs and pods with which the cluster-version operator fetches a release.
const downloadPrefix = "version-"

// generatedSuffix is what Kubernetes appends to make a name unique. Its alphabet has no vowels, so it matches no word.
var generatedSuffix = regexp.MustCompile(`^(.+-)[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// DownloadsRelease reports a Job or a pod with which the cluster-version operator fetches a release.
func DownloadsRelease(object metav1.Object) bool {
	return object.GetNamespace() == VersionNamespace && strings.HasPrefix(object.GetName(), downloadPrefix)
}

// Periodic reports a Job that is started by the clock, and not for an upgrade.
func Periodic(job *batchv1.Job) bool {
	_, gathers := job.Labels[GatheringLabel]
	return gathers || CronJobOf(job) != ""
}

// AppliedByOperator reports a Job that one of the release's operators keeps applying, such as those that set up fencing.
// It has no owner, and is made anew when its spec or its node changes.
func AppliedByOperator(job *batchv1.Job) bool {
	return job.Annotations["operator.openshift.io/spec-hash"] != ""
}

// CronJobOf gives the name of the CronJob that started a Job, or "".
func CronJobOf(job *batchv1.Job) string {
	if owner := metav1.GetControllerOfNoCopy(job); owner != nil && owner.Kind == "CronJob" {
		return owner.Name
	}
	return ""
}

// JobSeries gives a key that repeated runs of the same work share, or "" for a Job that runs once.
func JobSeries(job *batchv1.Job) string {
	if series := cmp.Or(CronJobOf(job), job.Labels[UnpackLabel], job.GenerateName); series != "" {
		return series
	}
	if Periodic(job) {
		return GatheringLabel
	}
	if DownloadsRelease(job) {
		return downloadPrefix
	}
	// Some operators generate the name themselves, or copy one that was generated.
	if match := generatedSuffix.FindStringSubmatch(job.Name); match != nil && OwnsNamespace(job.Namespace) {
		return match[1]
	}
	return ""
}

// UnpacksBundle reports whether a container's command is OLM's for unpacking a bundle.
func UnpacksBundle(command []string) bool {
	return slices.Contains(command, "bundle") && slices.Contains(command, "extract")
}

package diagnose

import (
	"crypto/x509"
	"encoding/pem"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (w *walk) pendingCertificate(node *corev1.Node) []Cause {
	var oldest *certificatesv1.CertificateSigningRequest
	for _, request := range snapshot.All[*certificatesv1.CertificateSigningRequest](w.cluster) {
		// A kubelet that came back without its host name asks as localhost.
		subject := requestedName(request)
		ours := subject == "system:node:"+node.Name || subject == "system:node:localhost" || subject == "system:node:localhost.localdomain"
		if ours && len(request.Status.Conditions) == 0 && request.Spec.SignerName != certificatesv1.KubeletServingSignerName &&
			(oldest == nil || request.CreationTimestamp.Before(&oldest.CreationTimestamp)) {
			oldest = request
		}
	}
	if oldest == nil {
		return nil
	}
	return found(ruleCSR, w.byClock(oldest.CreationTimestamp.Time, platform.ProgressDeadline), snapshot.RefTo(oldest),
		"the request of %s has been pending%s", requestedName(oldest), w.forDuration(oldest.CreationTimestamp.Time)).
		fix("check that the name is the node's own, then run `oc adm certificate approve` on it").list()
}

func requestedName(request *certificatesv1.CertificateSigningRequest) string {
	if block, _ := pem.Decode(request.Spec.Request); block != nil {
		if parsed, err := x509.ParseCertificateRequest(block.Bytes); err == nil {
			return parsed.Subject.CommonName
		}
	}
	return request.Spec.Username
}

package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Files of the cluster's keys. One server and one client certificate serve every part: they all
// run as the same user, on the same loopback address.
const (
	caCert     = "ca.crt"
	serverCert = "server.crt"
	serverKey  = "server.key"
	clientCert = "client.crt"
	clientKey  = "client.key"
	tokenKey   = "service-account.key"

	encryptionConfig = "encryption.yaml"
)

func writePKI(dir string) error {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "hopcheck", NotBefore: time.Now().Add(-time.Hour)}, caKey)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }
	issue := func(certFile, keyFile string, template *x509.Certificate) error {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return err
		}
		template.NotBefore = ca.NotBefore
		template.NotAfter = ca.NotAfter
		template.KeyUsage = x509.KeyUsageDigitalSignature
		der, err := x509.CreateCertificate(rand.Reader, template, ca, key.Public(), caKey)
		if err != nil {
			return fmt.Errorf("issue %s: %w", certFile, err)
		}
		keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
		return errors.Join(err, write(certFile, encodeCert(der)), write(keyFile, keyPEM))
	}
	return errors.Join(
		write(caCert, encodeCert(ca.Raw)),
		write(tokenKey, signingKey),
		write(encryptionConfig, fmt.Appendf(nil, `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources: [{resources: [secrets, configmaps], providers: [{aescbc: {keys: [{name: one, secret: %q}]}}]}]
`, base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32]))),
		issue(serverCert, serverKey, &x509.Certificate{
			Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.ParseIP(loopback)},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}),
		issue(clientCert, clientKey, &x509.Certificate{
			Subject:     pkix.Name{CommonName: "system:admin", Organization: []string{"system:masters"}},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		}),
	)
}

func encodeCert(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}

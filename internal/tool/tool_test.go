package tool

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCredentialsReachNeitherTheLogNorTheError(t *testing.T) {
	g := NewWithT(t)
	log := &Log{Path: filepath.Join(t.TempDir(), "new", "tool.log")}
	log.Hide("hunter2-given")
	for _, line := range []string{
		`level=info msg="Login to the console with user: \"kubeadmin\", and password: \"hunter2-AbCdE\""`,
		`INFO Login to the console with user: "kubeadmin", and password: "hunter2-AbCdE"`,
		`   oc login https://api.example:443 --username cluster-admin --password hunter2-AbCdE`,
		`{"auths":{"quay.io":{"auth":"hunter2AbCdE=="}}}`,
		`    client-key-data: hunter2AbCdE`,
		`aws_secret_access_key = hunter2AbCdE`,
		"-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
		`proxy http://bob:hunter2@proxy:3128 refused hunter2-given`,
	} {
		t.Setenv("LINE", line)
		err := Command{Args: []string{"sh", "-c", `printf '%s\nplain' "$LINE"; exit 3`, "--password", "hunter2"}, Log: log}.Run(t.Context())
		g.Expect(err).To(MatchError(And(ContainSubstring("sh exited with code 3"),
			HaveSuffix("plain"), Not(ContainSubstring("hunter2")))), line)
	}
	g.Expect(os.ReadFile(log.Path)).To(And(ContainSubstring("kubeadmin"), Not(ContainSubstring("hunter2"))))
}

type cancelOnOutput context.CancelFunc

func (c cancelOnOutput) Write(data []byte) (int, error) {
	c()
	return len(data), nil
}

func TestAProgramEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Command{Args: []string{"sh", "-c", "echo started; tail -f /dev/null"}, Stdout: cancelOnOutput(cancel)}.Run(ctx)
	NewWithT(t).Expect(err).To(MatchError(context.Canceled))
}

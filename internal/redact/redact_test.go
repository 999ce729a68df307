package redact

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSecretsAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		"proxy http://bob:hunter2@proxy:3128 failed": "proxy http://bob:xxxxx@proxy:3128 failed",
		"https://bob:p@ss@proxy/":                    "https://bob:xxxxx@proxy/",
		"HTTPS_PROXY=bob:hunter2@proxy:3128":         "HTTPS_PROXY=bob:xxxxx@proxy:3128",
		"token sha256~" + strings.Repeat("a", 43):    "token sha256~xxxxx",
		"eyJhbGciOiJSUzI1.eyJpc3MiOiJrdWJl.c2ln end": "xxxxx end",
		"bob:hunter2@proxy":                          "bob:xxxxx@proxy",
		`via http://CORP\bob:hunter2@proxy`:          `via http://CORP\bob:xxxxx@proxy`,
		"http://bob:hun/ter2@squid:3128/":            "http://bob:xxxxx@squid:3128/",
		"docker://bob:hunter2@quay.io/a@sha256:abc":  "docker://bob:xxxxx@quay.io/a@sha256:abc",
		"Authorization: Basic Ym9iOmh1bnRlcjI=":      "Authorization: Basic xxxxx",
		"login with password=hun,ter2 failed":        "login with password=xxxxx failed",
		"bad token: hunter2":                         "bad token: xxxxx",
		"AWS_SECRET_ACCESS_KEY=hun/ter2":             "AWS_SECRET_ACCESS_KEY=xxxxx",
		"--secret-key=a --cookie-secret b -v":        "--secret-key=xxxxx --cookie-secret xxxxx -v",
		"redis --requirepass 'hun ter2'":             "redis --requirepass 'xxxxx'",
		`{"token": "a b", "auth":"c"}`:               `{"token": "xxxxx", "auth":"xxxxx"}`,
		`{"secret":{"token":"a"}}`:                   `{"secret":{"token":"xxxxx"}}`,
		`{\"password\":\"hunter2\"}`:                 `{\"password\":\"xxxxx\"}`,
		"-----BEGIN EC PRIVATE KEY-----\nabc":        "-----BEGIN EC PRIVATE KEY-----xxxxx",
	} {
		NewWithT(t).Expect(Text(text)).To(Equal(want))
		NewWithT(t).Expect(Text(want)).To(Equal(want))
	}
}

func TestWhatADiagnosisNeedsIsLeft(t *testing.T) {
	for _, text := range []string{
		"docker://quay.io:443/a@sha256:abc", "ubi:9@sha256:abc", "https://api:6443/apis/user.openshift.io/v1/users/bob@example.com",
		`secret "pull-secret" not found`, "Secret/openshift-config/pull-secret: pod a needs it", "open /run/secrets/token: no such file",
		"failed to get token: connection refused", "--token-file /etc/token", "--use-token --verbose", "git@example.com:a/b", "bypass=true",
		`{"secret":{"secretName":"tls"},"automountServiceAccountToken":false}`,
	} {
		NewWithT(t).Expect(Text(text)).To(Equal(text))
	}
}

func TestMaskingKeepsJSONValid(t *testing.T) {
	document := []byte(`{"a":"http://host:80","b":"me@example.com","c":"\"http://C\\u:p@h\"","d":"password=\u0070"}`)
	g := NewWithT(t)
	g.Expect(Credentials(document)).
		To(MatchJSON(`{"a":"http://host:80","b":"me@example.com","c":"\"http://C\\u:xxxxx@h\"","d":"password=p"}`))
	g.Expect(JSON(document)).To(MatchJSON(`{"a":"http://host:80","b":"me@example.com","c":"\"http://C\\u:xxxxx@h\"","d":"password=xxxxx"}`))
}

func TestTextCannotDriveATerminal(t *testing.T) {
	NewWithT(t).Expect(Text("a\x1b[2J\r\x00\u009bb\n")).To(Equal("a\uFFFD[2J\uFFFD\uFFFDb\n"))
	NewWithT(t).Expect(Line("one\ntwo three four", 8)).To(Equal("one … four"))
}

func TestALineOfOneWordIsMaskedToo(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Line("router-default-54bdbcf858-7fkz8", 100)).To(Equal("router-default-54bdbcf858-7fkz8"))
	g.Expect(Line("eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzYSJ9.c2lnbmF0dXJl", 100)).To(Equal(Mask))
}

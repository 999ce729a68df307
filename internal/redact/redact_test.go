package redact

import (
	"encoding/json"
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
		"docker://quay.io:443/a@sha256:abc":          "docker://quay.io:443/a@sha256:abc",
	} {
		NewWithT(t).Expect(Text(text)).To(Equal(want))
	}
	NewWithT(t).Expect(Log(`--db-password=hunter2 {"token": "abc"}`)).To(Equal(`--db-password=xxxxx {"token": "xxxxx"}`))
}

func TestMaskingKeepsJSONValid(t *testing.T) {
	masked := Bytes([]byte(`{"a":"http://host:80","b":"me@example.com","c":"\"http://u:p@h\""}`))
	var fields map[string]string
	NewWithT(t).Expect(json.Unmarshal(masked, &fields)).To(Succeed())
	NewWithT(t).Expect(fields).To(Equal(map[string]string{"a": "http://host:80", "b": "me@example.com", "c": `"http://u:xxxxx@h"`}))
}

func TestTextCannotDriveATerminal(t *testing.T) {
	NewWithT(t).Expect(Text("a\x1b[2J\r\x00\u009bb\n")).To(Equal("a\uFFFD[2J\uFFFD\uFFFDb\n"))
	NewWithT(t).Expect(Line("one\ntwo three four", 8)).To(Equal("one  … four"))
}

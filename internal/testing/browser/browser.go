// Package browser opens the HTML reports in headless Chromium.
package browser

import (
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var answer = regexp.MustCompile(`<output id="answer">(.*?)</output>`)

// Ask loads a page, runs the body of a JavaScript function in it, and decodes what that returns.
func Ask(t testing.TB, page, script string, into any, flags ...string) {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH")
	}
	text, err := os.ReadFile(page)
	dir := t.TempDir()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "page.html"),
			append(text, `<script>onload = () => document.body.append(Object.assign(document.createElement("output"),
			{id: "answer", textContent: JSON.stringify((() => {`+script+`})())}))</script>`...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	// No name resolves, so neither the page nor the browser can reach a network.
	flags = append(flags, "--headless", "--no-sandbox", "--disable-gpu",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--window-size=1300,1200", "--user-data-dir="+dir, "--dump-dom", "file://"+dir+"/page.html")
	document, err := exec.CommandContext(t.Context(), "chromium", flags...).Output()
	match := answer.FindSubmatch(document)
	if err != nil || match == nil {
		t.Fatalf("the script gave no answer: %v", err)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), into); err != nil {
		t.Fatal(err)
	}
}

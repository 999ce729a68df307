// Package page renders the HTML reports, each as one file that needs no network.
package page

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"time"

	"github.com/hopcheck/hopcheck/internal/redact"
)

//go:embed *.html *.css *.js
var files embed.FS

// Render fills the named page. Whatever data holds stays text.
func Render(name string, data any) ([]byte, error) {
	layout, err := template.New(name+".html").Funcs(template.FuncMap{
		"style": func() (template.CSS, error) {
			text, err := files.ReadFile("style.css")
			return template.CSS(text), err
		},
		"script": func(name string) (template.JS, error) {
			text, err := files.ReadFile(name)
			return template.JS(text), err
		},
		"span": func(seconds float64) time.Duration {
			return time.Duration(seconds * float64(time.Second)).Round(time.Second)
		},
		"text": func(value any) string { return redact.Text(fmt.Sprint(value)) },
	}).ParseFS(files, name+".html", "head.html")
	var filled bytes.Buffer
	if err == nil {
		err = layout.Execute(&filled, data)
	}
	return filled.Bytes(), err
}

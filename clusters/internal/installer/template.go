package installer

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func (c *Cluster) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Home, name)
}

// parse has log hide whatever a template takes from a file, or marks as secret.
func (c *Cluster) parse(name, text string, log *tool.Log) (*template.Template, error) {
	return template.New(name).Option("missingkey=error").Funcs(template.FuncMap{
		"env": func(variable string) (string, error) {
			if value := os.Getenv(variable); value != "" {
				return value, nil
			}
			return "", fmt.Errorf("$%s is not set", variable)
		},
		"file": func(file string) (string, error) {
			data, err := os.ReadFile(c.path(file))
			log.Hide(string(data))
			return strings.TrimSpace(string(data)), err
		},
		"secret": func(value string) string {
			log.Hide(value)
			return value
		},
		"json": func(value any) (string, error) {
			data, err := json.Marshal(value)
			return string(data), err
		},
	}).Parse(text)
}

func (c *Cluster) render(name, text string, log *tool.Log) (string, error) {
	var filled strings.Builder
	parsed, err := c.parse(name, text, log)
	if err == nil {
		err = parsed.Execute(&filled, c.Facts)
	}
	if err != nil {
		return "", usage.Errorf("%w; correct the installer file or its template", err)
	}
	return filled.String(), nil
}

func (c *Cluster) renderAll(name string, texts []string, log *tool.Log) ([]string, error) {
	args := make([]string, len(texts))
	for i, text := range texts {
		var err error
		args[i], err = c.render(fmt.Sprintf("%s[%d]", name, i), text, log)
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

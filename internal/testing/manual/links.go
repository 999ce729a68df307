package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// Links gives the destinations of the page's links and images.
func (p *Page) Links() (destinations []string) {
	for _, node := range p.nodes {
		switch link := node.(type) {
		case *ast.Link:
			destinations = append(destinations, string(link.Destination))
		case *ast.Image:
			destinations = append(destinations, string(link.Destination))
		}
	}
	return destinations
}

// CheckLink fails if a link leads to a file or a heading that does not exist. It does not follow links to other sites.
func (p *Page) CheckLink(destination string) error {
	link, err := url.Parse(destination)
	if err != nil || link.IsAbs() {
		return err
	}
	path := p.path
	if link.Path != "" {
		path = filepath.Join(filepath.Dir(p.path), link.Path)
	}
	if link.Fragment == "" {
		_, err := os.Stat(path)
		return err
	}
	target, err := Read(path)
	if err != nil {
		return err
	}
	if anchors := target.anchors(); !slices.Contains(anchors, link.Fragment) {
		return fmt.Errorf("%s has no heading #%s; it has %s", path, link.Fragment, strings.Join(anchors, ", "))
	}
	return nil
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors gives the names that GitHub makes of the page's headings.
func (p *Page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, node := range p.nodes {
		if node.Kind() != ast.KindHeading {
			continue
		}
		name := punctuation.ReplaceAllString(strings.ToLower(p.text(node)), "")
		name = strings.ReplaceAll(name, " ", "-")
		anchor := name
		if seen[name] > 0 {
			anchor = fmt.Sprintf("%s-%d", name, seen[name])
		}
		seen[name]++
		anchors = append(anchors, anchor)
	}
	return anchors
}

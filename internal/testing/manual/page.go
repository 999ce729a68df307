// Package manual reads the Markdown pages of the manual, so that tests can follow them as a reader would.
package manual

import (
	"bytes"
	"os"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is one Markdown file.
type Page struct {
	path   string
	source []byte
	// nodes are all the page's elements, in the order in which they are read.
	nodes []ast.Node
}

// Read parses a page as GitHub does.
func Read(path string) (*Page, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// Git may check the pages out with CRLF, which a shell would take for part of a command.
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return &Page{path: path, source: source, nodes: descendants(parser.Parse(text.NewReader(source)))}, nil
}

func descendants(parent ast.Node) (nodes []ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(nodes, child)
		nodes = append(nodes, descendants(child)...)
	}
	return nodes
}

// text gives a block as it is written, without its fences.
func (p *Page) text(block ast.Node) string {
	return string(block.Lines().Value(p.source))
}

// line gives the number of a block's first line.
func (p *Page) line(block ast.Node) int {
	if block.Lines().Len() == 0 {
		return 0
	}
	return 1 + bytes.Count(p.source[:block.Lines().At(0).Start], []byte("\n"))
}

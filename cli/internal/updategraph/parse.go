package updategraph

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/textfile"
)

type document struct {
	Nodes []struct {
		Version, Payload string
		Metadata         map[string]string
	}
	Edges            [][]int
	ConditionalEdges []struct {
		Edges []struct{ From, To string }
		Risks []struct{ Name string }
	}
}

func decode(data []byte) (doc document, err error) {
	data, err = textfile.Normalize(data)
	if err != nil {
		return doc, err
	}
	err = json.Unmarshal(data, &doc)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return doc, fmt.Errorf("line %d: not JSON (%w)", line(syntax.Offset), err)
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return doc, fmt.Errorf("line %d: unexpected %s at %q", line(mismatch.Offset), mismatch.Value, mismatch.Field)
	}
	if err == nil && (doc.Nodes == nil || (doc.Edges == nil && doc.ConditionalEdges == nil)) {
		err = errors.New(`it lacks "nodes" or "edges"`)
	}
	return doc, err
}

// Parse reads one graph.
func Parse(data []byte) (*Graph, error) {
	g := &Graph{nodes: map[string]*node{}}
	return g, g.add(data, "")
}

// add merges a graph in. Channel is the one that it was asked for, or "".
func (g *Graph) add(data []byte, channel string) error {
	doc, err := decode(data)
	if err != nil {
		return err
	}
	listed, byName := make([]*node, len(doc.Nodes)), map[string]*node{}
	for i, given := range doc.Nodes {
		// Early graphs have versions such as 4.2.10+amd64.
		version, err := release.Parse(strings.TrimSuffix(given.Version, "+amd64"))
		if err != nil || !version.Exact() || given.Payload == "" {
			return fmt.Errorf("nodes[%d]: it needs a version and a payload", i)
		}
		if g.nodes[version.String()] == nil {
			g.nodes[version.String()] = &node{version: version, image: given.Payload, risks: map[string][]string{}}
		}
		listed[i] = g.nodes[version.String()]
		byName[given.Version] = listed[i]
		if !release.SameImage(listed[i].image, given.Payload) {
			return fmt.Errorf("nodes[%d]: %s has two images, as in graphs of different architectures", i, version)
		}
		listed[i].channels = append(append(listed[i].channels, channel),
			strings.Split(given.Metadata["io.openshift.upgrades.graph.release.channels"], ",")...)
	}
	for i, edge := range doc.Edges {
		if len(edge) != 2 || slices.Min(edge) < 0 || slices.Max(edge) >= len(listed) {
			return fmt.Errorf("edges[%d]: %v is not a pair of indexes into the %d nodes", i, edge, len(listed))
		}
		listed[edge[0]].link(listed[edge[1]], nil)
	}
	for i, group := range doc.ConditionalEdges {
		var risks []string
		for _, risk := range group.Risks {
			risks = append(risks, risk.Name)
		}
		if len(risks) == 0 || slices.Contains(risks, "") {
			return fmt.Errorf("conditionalEdges[%d]: it needs risks, each with a name", i)
		}
		for _, edge := range group.Edges {
			// A channel's conditional edges can name releases outside it.
			if from, to := byName[edge.From], byName[edge.To]; from != nil && to != nil {
				from.link(to, risks)
			}
		}
	}
	return nil
}

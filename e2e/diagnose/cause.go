package diagnose

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/wrap"
)

// Certainty says how sure it is that a cause will not go away by itself.
type Certainty string

const (
	// Proven cannot heal unless someone changes something.
	Proven Certainty = "proven"
	// Overdue might heal, but is past its clock.
	Overdue Certainty = "overdue"
	// Suspect is still within its grace.
	Suspect Certainty = "suspect"
)

// Link is one step from a symptom towards its root.
type Link struct {
	Object snapshot.Ref `json:"object"`
	Fact   string       `json:"fact"`
}

// Cause is an object that someone must change, and how the symptoms lead to it.
type Cause struct {
	Rule      string       `json:"rule"`
	Certainty Certainty    `json:"certainty"`
	Object    snapshot.Ref `json:"object"`
	Summary   string       `json:"summary"`
	Chain     []Link       `json:"chain"`
	Remedy    string       `json:"remedy"`
	// Until is when a suspect becomes overdue, if it has a clock.
	Until time.Time `json:"until,omitzero"`
	// KnownBug is the link of the user's rule that gave the cause.
	KnownBug string `json:"knownBug,omitempty"`
	// Blocking is false for a fault that has nothing to do with what is awaited.
	Blocking bool `json:"blocking"`
	// Management is true if Object, in a hosted cluster's diagnosis, is on the management cluster.
	Management bool `json:"management,omitempty"`
	// Logs are the pods and nodes whose logs the cause rests on, or could be taken further with.
	Logs []snapshot.Ref `json:"-"`
	// Symptoms are the unconverged objects that lead to this root, besides those in Chain.
	Symptoms []snapshot.Ref `json:"symptoms,omitempty"`
	// Commands show the evidence, and Collect gathers what the chain lacked to go further.
	Commands []string `json:"commands,omitempty"`
	Collect  []string `json:"collect,omitempty"`

	// allowed says why a suspect has more time than usual, and sameError tells one repeating error from another. See Outlook.
	allowed, sameError string
	// specificRemedy is true if the evidence chose the remedy, which then holds whichever object is blamed.
	specificRemedy bool
	fromUserRule   bool
}

// Headline gives the root and what is wrong with it, on one line.
func (c Cause) Headline() string { return fmt.Sprintf("%s: %s", c.Object, c.Summary) }

// String gives the cause as a short tree, in lines of 120 columns. Commands stay whole, to be pasted.
func (c Cause) String() string {
	const symptomsShown = 6
	var text strings.Builder
	label := string(c.Certainty)
	if !c.Blocking {
		label += ", not blocking"
	}
	if c.Management {
		label += ", on the management cluster"
	}
	fmt.Fprintf(&text, "%s  [%s: %s]\n", c.Object, label, c.Rule)
	text.WriteString(wrap.Paragraph("  ", "  ", c.Summary))
	for depth, link := range c.Chain {
		if len(c.Chain) == 1 && link.Object == c.Object {
			break // the root is its own symptom
		}
		indent := "  "
		if depth > 0 {
			indent += strings.Repeat("   ", depth-1) + "└─ "
		}
		hanging := strings.Repeat(" ", utf8.RuneCountInString(indent)+4)
		text.WriteString(wrap.Paragraph("  "+indent, hanging, link.Object.String()+": "+link.Fact))
	}
	if len(c.Symptoms) > 0 {
		var names []string
		for _, symptom := range c.Symptoms {
			names = append(names, symptom.String())
		}
		text.WriteString(wrap.Paragraph("  also explains: ", "    ", listFirst(names, symptomsShown)))
	}
	text.WriteString(wrap.Paragraph("  remedy: ", "    ", c.Remedy))
	if c.KnownBug != "" {
		fmt.Fprintf(&text, "  known bug: %s\n", c.KnownBug)
	}
	for _, command := range c.Commands {
		fmt.Fprintf(&text, "  see: %s\n", command)
	}
	for _, command := range c.Collect {
		fmt.Fprintf(&text, "  collect: %s\n", command)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// listFirst joins the first few names, and says how many more there are.
func listFirst(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// found begins a blocking cause with a rule, a root object and a summary. The methods below add the rest.
func found(rule string, certainty grading, root snapshot.Ref, format string, args ...any) Cause {
	return Cause{
		Rule: rule, Object: safeRef(root), Blocking: true,
		Summary: redact.Line(fmt.Sprintf(format, args...), 2*platform.MessageLimit),
	}.graded(certainty)
}

// fix sets the remedy.
func (c Cause) fix(format string, args ...any) Cause {
	c.Remedy = redact.Line(fmt.Sprintf(format, args...), platform.MessageLimit)
	return c
}

// withCommands adds commands that show the problem.
func (c Cause) withCommands(commands ...string) Cause {
	c.Commands = slices.Concat(c.Commands, commands)
	return c
}

// withCollect adds commands that collect what the snapshot lacks.
func (c Cause) withCollect(commands ...string) Cause {
	c.Collect = slices.Concat(c.Collect, commands)
	return c
}

func (c Cause) list() []Cause { return []Cause{c} }

// safeRef masks and shortens a reference, since one that was read from a message can hold any text.
func safeRef(ref snapshot.Ref) snapshot.Ref {
	const limit = 300
	return snapshot.Ref{
		Kind:      redact.Line(ref.Kind, limit),
		Namespace: redact.Line(ref.Namespace, limit),
		Name:      redact.Line(ref.Name, limit),
	}
}

// needingLogs asks for the logs of pods and nodes, or the outlines of ConfigMaps, which the next diagnosis can then use.
func (c Cause) needingLogs(sources ...snapshot.Ref) Cause {
	c.Logs = slices.Concat(c.Logs, sources)
	return c
}

// quote adds a quotation to the summary, unless it is empty or the summary has its last words already.
func (c Cause) quote(introduction, text string) Cause {
	const endingWords = 8
	words := strings.Fields(logline.Shape(text))
	ending := strings.Join(words[max(len(words)-endingWords, 0):], " ")
	if !strings.Contains(logline.Shape(c.Summary), ending) {
		c.Summary += "; " + introduction + ": " + redact.Line(text, platform.MessageLimit)
	}
	return c
}

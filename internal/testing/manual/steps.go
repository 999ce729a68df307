package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// Step is one thing that a page tells its reader to do: to run Command, or to add Text to File.
type Step struct {
	// Place is the page and the line.
	Place string

	Command  string
	ExitCode int
	// Output is what the page shows under the command.
	Output string
	// CloneDir is the folder of the repository to run in. Without one, the command runs in the reader's own folder.
	CloneDir string

	File string
	Text string
	// Append keeps what the file has already.
	Append bool
}

var (
	markPattern     = regexp.MustCompile(`^<!-- (save|append|in|not run): (\S.*) -->\s*$`)
	exitCodePattern = regexp.MustCompile(`\s# exits (\d+)\b`)
)

// Steps gives what the page's code blocks tell the reader to do.
//
// Each line of an "sh" block is a command. In a "console" block a command follows "$ ", and the other lines are its output.
// A command must exit 0, unless a comment such as "# exits 1" follows it. An HTML comment just before a block marks it:
//
//	<!-- save: FILE -->        the block is the file's text
//	<!-- append: FILE -->      the block goes at the end of the file
//	<!-- in: FOLDER -->        the commands run in this folder of the repository
//	<!-- not run: REASON -->   the block is left out
//
// Any other block is an error, and so is a page with no command, so that nothing is left out by accident.
func (p *Page) Steps() ([]Step, error) {
	var steps []Step
	for _, node := range p.nodes {
		if node.Kind() != ast.KindFencedCodeBlock && node.Kind() != ast.KindCodeBlock {
			continue
		}
		more, err := p.stepsOf(node)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.place(node, 0), err)
		}
		steps = append(steps, more...)
	}
	if !slices.ContainsFunc(steps, func(step Step) bool { return step.Command != "" }) {
		return nil, fmt.Errorf("%s: the page has no command to run", p.path)
	}
	return steps, nil
}

func (p *Page) place(block ast.Node, offset int) string {
	return fmt.Sprintf("%s:%d", p.path, p.line(block)+offset)
}

func (p *Page) stepsOf(block ast.Node) ([]Step, error) {
	mark, value, err := p.markOf(block)
	switch {
	case err != nil:
		return nil, err
	case mark == "not run":
		return nil, nil
	case mark == "save" || mark == "append":
		// The reader does not see the mark.
		if !strings.Contains(string(p.source), "`"+value+"`") {
			return nil, fmt.Errorf("the page's text never names the file `%s`", value)
		}
		return []Step{{Place: p.place(block, 0), File: value, Text: p.text(block), Append: mark == "append"}}, nil
	}
	return p.commands(block, value)
}

func (p *Page) markOf(block ast.Node) (mark, value string, err error) {
	before, isHTML := block.PreviousSibling().(*ast.HTMLBlock)
	if !isHTML {
		return "", "", nil
	}
	match := markPattern.FindStringSubmatch(p.text(before))
	if match == nil {
		return "", "", fmt.Errorf("%q is not a mark; use save, append, in or not run, each with a value", p.text(before))
	}
	return match[1], match[2], nil
}

func (p *Page) commands(block ast.Node, cloneDir string) (steps []Step, err error) {
	var language string
	if fenced, ok := block.(*ast.FencedCodeBlock); ok {
		language = string(fenced.Language(p.source))
	}
	if language != "sh" && language != "console" {
		return nil, fmt.Errorf("a %q block cannot be run; mark it with <!-- save: FILE --> or <!-- not run: REASON -->", language)
	}
	for i, line := range slices.Collect(strings.Lines(p.text(block))) {
		command, prompted := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "$ ")
		switch {
		case strings.TrimSpace(line) == "":
		case prompted || language == "sh":
			steps = append(steps, Step{Place: p.place(block, i), Command: command, ExitCode: exitCode(command), CloneDir: cloneDir})
		case len(steps) == 0:
			return nil, fmt.Errorf("the output %q follows no command", command)
		default:
			steps[len(steps)-1].Output += line
		}
	}
	return steps, nil
}

func exitCode(command string) int {
	match := exitCodePattern.FindStringSubmatch(command)
	if match == nil {
		return 0
	}
	code, _ := strconv.Atoi(match[1]) // the pattern takes only digits
	return code
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
)

const (
	textFormat     = "text"
	jsonFormat     = "json"
	markdownFormat = "markdown"
)

func outputFlag(command *cobra.Command, more ...string) *choice {
	output := &choice{value: textFormat, choices: append([]string{textFormat, jsonFormat}, more...)}
	command.Flags().VarP(output, "output", "o", "the output format")
	return output
}

// printList writes items under a key as JSON, or as a table of rows under a header.
func printList[T any](out io.Writer, format *choice, key string, items []T, header string, row func(T) string) error {
	if format.value == jsonFormat {
		return render.JSON(out, map[string]any{"schemaVersion": 1, key: items})
	}
	if format.value == markdownFormat {
		line := func(cells string) string { return "| " + strings.ReplaceAll(cells, "\t", " | ") + " |\n" }
		text := line(strings.ToLower(header)) + strings.Repeat("|---", strings.Count(header, "\t")+1) + "|\n"
		for _, item := range items {
			text += line(row(item))
		}
		_, err := io.WriteString(out, text)
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range items {
		fmt.Fprintln(table, row(item))
	}
	return table.Flush()
}

// renderer gives an answer in a format, with links that are relative to the folder base.
type renderer func(format, base string) ([]byte, error)

// printAndSave prints an answer in one format. If there is a folder for reports, it gets a file for each format.
func printAndSave(command *cobra.Command, render renderer, format, reports string, names map[string]string) error {
	answer, err := render(format, ".")
	if err == nil {
		_, err = command.OutOrStdout().Write(answer)
	}
	if reports != "" {
		err = errors.Join(err, writeFormats(render, reports, names))
	}
	return err
}

func writeFormats(render renderer, dir string, names map[string]string) (err error) {
	files := map[string][]byte{}
	for format, name := range names {
		files[name], err = render(format, dir)
		if err != nil {
			return err
		}
	}
	return atomicfile.Write(dir, files)
}

// printAnswer writes an answer as JSON if that is the format, and otherwise writes its text.
func printAnswer(out io.Writer, format *choice, answer any, text string) error {
	if format.value == jsonFormat {
		return render.JSON(out, answer)
	}
	_, err := io.WriteString(out, text)
	return err
}

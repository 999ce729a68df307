package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites"
)

// printOutcomes prints each result. A failure outranks bad input, which outranks no answer.
func printOutcomes(out io.Writer, format *choice, outcomes []suites.Outcome) error {
	var worst exitCode
	for _, outcome := range outcomes {
		code := exitFor(outcome.Result.Verdict)
		if outcome.BadInput {
			code = exitBadInput
		}
		if code != 0 && (worst == 0 || code < worst) {
			worst = code
		}
		printResult(out, format, outcome.Result)
	}
	if len(outcomes) > 1 && format.value == textFormat {
		printSummaryTable(out, outcomes)
	}
	return worst
}

// printResult ignores errors: the reports are on disk, so a closed stdout does not change the answer.
func printResult(out io.Writer, format *choice, result report.Result) {
	_ = printAnswer(out, format, result, render.ResultText(&result))
}

func printSummaryTable(out io.Writer, outcomes []suites.Outcome) {
	fmt.Fprintln(out)
	// The reports are on disk, so a closed stdout does not change the answer.
	_ = printList(out, &choice{}, "", outcomes, "SCENARIO\tVERDICT\tEVIDENCE\tTIME\tCAUSE", func(outcome suites.Outcome) string {
		result := outcome.Result
		if len(result.Causes) > 0 && result.Verdict == report.Failed {
			result.Reason = result.Causes[0].Headline()
		}
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%s", result.Scenario, result.Verdict, cmp.Or(result.Evidence, "none"),
			time.Duration(result.Seconds)*time.Second, redact.Line(result.Reason, 160))
	})
}

package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// needsArgs has an error say what the arguments are, where cobra's says only how many it wants.
func needsArgs(count cobra.PositionalArgs, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case count(command, args) == nil:
			return nil
		case len(args) == 0:
			return usage.Errorf("%s needs %s", command.CommandPath(), what)
		}
		return usage.Errorf("%s takes %s, but got %q", command.CommandPath(), what, strings.Join(args, " "))
	}
}

// explainFlagError says how to write a value, in place of Go's parse error, and suggests the flag that a typo is near.
func explainFlagError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		advice := map[string]string{
			"duration": "write a duration with its unit, like 90s, 5m or 1h30m",
			"int":      "write a whole number",
			"uint64":   "write a whole number that is not negative",
			"bool":     "write true or false, or give the flag without a value",
		}[invalid.GetFlag().Value.Type()]
		if advice != "" {
			return fmt.Errorf("invalid argument %q for --%s: %s", invalid.GetValue(), invalid.GetFlag().Name, advice)
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		if nearest := usage.Nearest(unknown.GetSpecifiedName(), visibleFlags(command)); nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
}

package installer

import (
	"slices"
	"strings"
)

// arguments are part of a command line. A flag's value follows it, or is joined to it by "=".
type arguments []string

func (a arguments) index(flag string) int {
	return slices.IndexFunc(a, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

func (a arguments) has(flag string) bool { return a.index(flag) >= 0 }

// value gives that of a flag which takes one, or "" if the flag is not there.
func (a arguments) value(flag string) string {
	i := a.index(flag)
	if i < 0 {
		return ""
	}
	_, value, joined := strings.Cut(a[i], "=")
	if !joined && i+1 < len(a) {
		return a[i+1]
	}
	return value
}

// withDefault adds a flag unless the user has given it.
func (a arguments) withDefault(flag string, value ...string) arguments {
	if a.has(flag) {
		return a
	}
	return slices.Concat(a, []string{flag}, value)
}

// withShared adds those of the flags that have a value in another command line.
func (a arguments) withShared(other arguments, flags ...string) arguments {
	for _, flag := range flags {
		if value := other.value(flag); value != "" {
			a = a.withDefault(flag, value)
		}
	}
	return a
}

package rosa

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/tool"
)

// rosaCallLimit bounds one call. Upgrading the account's roles is the slowest.
const rosaCallLimit = 10 * time.Minute

// Program runs rosa, and gives its standard output, where it also writes its notices.
type Program func(ctx context.Context, args ...string) (string, error)

// Installed is the rosa at a path, which must be logged in. Its output goes to the file log, unless that is "".
func Installed(path, log string) Program {
	return func(ctx context.Context, args ...string) (string, error) {
		log := &tool.Log{Path: log}
		output, err := tool.Command{Args: append([]string{path}, args...), Log: log}.Output(ctx)
		if !strings.HasPrefix(output, "[") && !strings.HasPrefix(output, "{") && output != "" {
			log.Print(output)
		}
		return output, err
	}
}

func (d *rosa) call(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, rosaCallLimit)
	defer cancel()
	return d.Program(ctx, slices.Concat(args, []string{"--cluster", d.Cluster})...)
}

// checkProgram lets a rosa pass that cannot tell its version. If it is broken, the next call says how.
func (d *rosa) checkProgram(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, rosaCallLimit)
	defer cancel()
	output, _ := d.Program(ctx, "version", "--client")
	d.version = platform.ROSAVersion(output)
	return platform.CheckROSAVersion(d.version, false)
}

// subjectOf names a pool, or with "" the control plane.
func subjectOf(pool string) string {
	if pool == "" {
		return "the control plane"
	}
	return "machine pool " + pool
}

func upgradeArgs(pool, version string) []string {
	if pool == "" {
		return []string{"upgrade", "cluster", "--mode", "auto", "--version", version, "--yes"}
	}
	return []string{"upgrade", "machinepool", pool, "--version", version, "--yes"}
}

// forPool aims a command at a pool, or with "" at the control plane.
func forPool(pool string, args ...string) []string {
	if pool == "" {
		return args
	}
	return append(args, "--machinepool", pool)
}

// description is the part of `rosa describe cluster` that is about channels.
type description struct {
	// Channel is empty for a cluster that has only a channel group.
	Channel string `json:"channel"`
	Version struct {
		RawID        string   `json:"raw_id"`
		ChannelGroup string   `json:"channel_group"`
		Channels     []string `json:"available_channels"`
	} `json:"version"`
}

func (d *rosa) describe(ctx context.Context) (described description, err error) {
	err = d.callJSON(ctx, "{", &described, "describe", "cluster")
	return described, err
}

// policy is a scheduled upgrade, of the control plane or of one machine pool. The zero value is none.
type policy struct {
	version, state, message string
	nextRun                 time.Time
}

func (p policy) failed() bool { return p.state == "failed" || p.state == "cancelled" }

func (p policy) unstarted() bool { return p.state == "pending" || p.state == "scheduled" }

func (p policy) String() string {
	return strings.TrimSuffix(fmt.Sprintf("ROSA's upgrade to %s is %s: %s", p.version, p.state, p.message), ": ")
}

type machinePool struct {
	ID      string `json:"id"`
	Version struct {
		ID    string `json:"id"`
		RawID string `json:"raw_id"`
	} `json:"version"`
}

func (p machinePool) at(version string) bool {
	return p.Version.RawID == version || p.Version.ID == "openshift-v"+version
}

func (d *rosa) listJSON(ctx context.Context, what string, into any) error {
	return d.callJSON(ctx, "[", into, "list", what)
}

// callJSON reads the value that begins with a bracket. Notices may come before it and, with nothing to list, in its place.
func (d *rosa) callJSON(ctx context.Context, bracket string, into any, verb, what string) error {
	output, err := d.call(ctx, verb, what, "--output", "json")
	start := strings.Index("\n"+output, "\n"+bracket)
	if err != nil || start < 0 {
		return err
	}
	if err := json.NewDecoder(strings.NewReader(output[start:])).Decode(into); err != nil {
		return fmt.Errorf("read `rosa %s %s`: %w", verb, what, err)
	}
	return nil
}

// scheduled reads text, since `describe upgrade` has no JSON. With no pool it is about the control plane.
func (d *rosa) scheduled(ctx context.Context, pool string) (found policy, err error) {
	output, err := d.call(ctx, forPool(pool, "describe", "upgrade")...)
	for line := range strings.Lines(output) {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch strings.TrimSpace(key) {
		case "ID":
			found = policy{}
		case "Version":
			found.version = value
		case "Upgrade State":
			found.state = value
		case "State Message":
			found.message = value
		case "Next Run":
			found.nextRun, _ = time.Parse("2006-01-02 15:04 MST", value) // unknown counts as now
		}
	}
	return found, err
}

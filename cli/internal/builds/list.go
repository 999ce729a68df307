package builds

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/cli/internal/updategraph"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// parseList keeps the list's own order, since only its author knows that of their own builds.
func parseList(text string) (all []release.Release, err error) {
	var lineOf []int
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		build, err := parseLine(words)
		if err != nil {
			return nil, fmt.Errorf("line %d: %s", i+1, redact.Line(err.Error(), 300))
		}
		// A result tells its build by version, so two builds of one version could not be told apart.
		if earlier := slices.IndexFunc(all, func(known release.Release) bool { return results.SameBuild(known, build) }); earlier >= 0 {
			return nil, fmt.Errorf("line %d: %s is on line %d too; list each build once", i+1, build, lineOf[earlier])
		}
		all = append(all, build)
		lineOf = append(lineOf, i+1)
	}
	return all, nil
}

func parseLine(words []string) (release.Release, error) {
	build, err := Parse(words[0])
	if err != nil {
		return build, err
	}
	if len(words) == 1 {
		if build.Image == "" {
			build.Image = updategraph.NightlyImage(build.Version)
		}
		return build, nil
	}
	image, err := release.ParseRelease(words[1])
	if err != nil || len(words) > 2 || build.Image != "" || image.Image == "" {
		return build, errors.New("it holds more than one build; write a version, an image, or a version and then its image")
	}
	build.Image = image.Image
	return build, nil
}

// Parse reads an exact version or a release image.
func Parse(text string) (release.Release, error) {
	build, err := release.ParseRelease(text)
	if err == nil && build.Image == "" && !build.Version.Exact() {
		err = fmt.Errorf("%[1]s is a whole minor; name one build, such as %[1]s.5", build.Version)
	}
	return build, err
}

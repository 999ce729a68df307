package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const officialRepository = "docker.io/kindest/node"

// Images says which node image holds each Kubernetes version.
type Images struct {
	// Repository has a tag vVERSION for each version that is not Named.
	Repository string            `json:"repository"`
	Named      map[string]string `json:"named,omitempty"`
}

// ParseImages reads values of --node-image: a repository, an image whose tag is its version, or VERSION=IMAGE.
func ParseImages(values []string) (Images, error) {
	images := Images{Repository: officialRepository, Named: map[string]string{}}
	for _, value := range values {
		name, image, paired := strings.Cut(value, "=")
		if !paired {
			image = value
		}
		parsed, err := reference.ParseNormalizedNamed(image)
		if err != nil {
			return images, usage.Errorf("--node-image %q is not an image; write it like kindest/node:v1.30.3", value)
		}
		if tagged, ok := parsed.(reference.Tagged); ok && !paired {
			name = tagged.Tag()
		}
		switch version, err := release.Parse(name); {
		case !paired && reference.IsNameOnly(parsed):
			images.Repository = parsed.String()
		case err == nil && version.Exact():
			images.Named[version.String()] = parsed.String()
		default:
			return images, usage.Errorf("--node-image %q does not say which Kubernetes it holds; write it like 1.30.3=%s", value, image)
		}
	}
	return images, nil
}

// Of gives the image of an exact version.
func (i Images) Of(version string) string {
	if image, ok := i.Named[version]; ok {
		return image
	}
	return i.Repository + ":v" + strings.ReplaceAll(version, "+", "_")
}

// Nearest gives an image that is at hand for a minor: the newest of that minor, or else the
// newest that the user's own values lead to, or else kind's default.
func (c *Cluster) Nearest(ctx context.Context, minor release.Minor) (string, error) {
	var names []string
	for name := range c.Images.Named {
		names = append(names, name)
	}
	if len(names) == 0 {
		tags, err := c.engine(nil, "images", "--format", "{{.Tag}}", strings.TrimPrefix(c.Images.Repository, "docker.io/")).Output(ctx)
		if err != nil {
			return "", err
		}
		names = strings.Fields(tags)
	}
	var all, matching []release.Version
	for _, name := range names {
		if version, err := release.Parse(name); err == nil && version.Exact() {
			all = append(all, version)
			if version.Minor() == minor {
				matching = append(matching, version)
			}
		}
	}
	switch {
	case len(matching) > 0:
		return c.Images.Of(slices.MaxFunc(matching, release.Version.Compare).String()), nil
	case len(c.Images.Named) == 0 && c.Images.Repository == officialRepository:
		return "docker.io/" + defaults.Image, nil
	case len(all) > 0:
		return c.Images.Of(slices.MaxFunc(all, release.Version.Compare).String()), nil
	}
	return "", fmt.Errorf("%s has no image of %s; give --node-image one with its tag", c.Engine, c.Images.Repository)
}

// Fetch pulls an image unless the engine has it.
func (c *Cluster) Fetch(ctx context.Context, image string, log *tool.Log, progress func(string)) error {
	if _, err := c.engine(nil, "image", "inspect", image).Output(ctx); err == nil {
		return nil
	}
	const pullLimit = 30 * time.Minute
	progress(fmt.Sprintf("waiting up to %s for %s to pull %s", pullLimit, c.Engine, image))
	ctx, cancel := context.WithTimeoutCause(ctx, pullLimit, fmt.Errorf("not done after %s", pullLimit))
	defer cancel()
	if err := c.engine(log, "pull", image).Run(ctx); err != nil {
		return fmt.Errorf("cannot get node image %s: %w\nkind publishes only some patch versions; choose one of those, "+
			"or build an image (see hack/kind in hopcheck's source) and name it with --node-image", image, err)
	}
	return nil
}

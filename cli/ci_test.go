package cli

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// ciOperatorConfig has the shape that ci-tools gives the fields which our periodic uses. It too refuses unknown ones.
type ciOperatorConfig struct {
	BuildRoot struct {
		Image struct{ Namespace, Name, Tag string } `json:"image_stream_tag"`
	} `json:"build_root"`
	Images struct {
		Items []struct {
			Dockerfile string `json:"dockerfile_path"`
			To         string
		}
	}
	Releases map[string]struct {
		Candidate struct{ Product, Stream, Version string }
	}
	Resources map[string]struct{ Requests map[string]string }
	Tests     []struct {
		As, Cron, Timeout string
		Steps             struct {
			Profile      string `json:"cluster_profile"`
			Dependencies map[string]string
			Test         []struct{ Ref string }
			Workflow     string
		}
	}
	Metadata struct{ Org, Repo, Branch string } `json:"zz_generated_metadata"`
}

func readRepositoryFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(repositoryFile(name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}

func TestThePeriodicLoadsAndFitsTheRepository(t *testing.T) {
	g := NewWithT(t)
	var config ciOperatorConfig
	g.Expect(yaml.UnmarshalStrict(readRepositoryFile(t, "ci/prow/periodic.yaml"), &config)).To(Succeed())

	goMinor := regexp.MustCompile(`(?m)^go (1\.\d+)`).FindSubmatch(readRepositoryFile(t, "go.mod"))[1]
	g.Expect(config.BuildRoot.Image.Tag).To(MatchRegexp(`^rhel-9-release-golang-%s-openshift-\d+\.\d+$`, goMinor))
	g.Expect(config.Metadata.Org).NotTo(BeEmpty(), "ci-tools checks who may use a cluster profile by it")
	image, steps := config.Images.Items[0], config.Tests[0].Steps
	g.Expect(steps.Profile).To(HavePrefix("openshift-org-"))
	g.Expect(repositoryFile(image.Dockerfile)).To(BeARegularFile())
	g.Expect(readRepositoryFile(t, "ci/prow/"+steps.Test[0].Ref+"-ref.yaml")).To(ContainSubstring("from: " + image.To + "\n"))
}

package diff

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// distinctiveLength is that of a name which would not be part of another by chance.
	distinctiveLength = 8
	// longestWord is more letters than anyone puts between two hyphens of a name.
	longestWord = 24
)

var (
	// bookkeeping matches the keys under which controllers count, and note what they last did.
	bookkeeping = regexp.MustCompile(`(?i:generations?|revision(Reason)?|hash|checksum|resourceVersion|\buid)$|^last[A-Z]|^certExpirys$`)
	// A namespace gets the next free range of IDs. An operator notes the versions of its inputs, so that its pods restart when they change.
	allocated = regexp.MustCompile(`^(openshift\.io/sa\.scc\.|operator\.openshift\.io/dep-|(configmaps|secrets)/)`)
	timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d`)
	// A certificate, as PEM or in base64.
	certificate = regexp.MustCompile(`^(-----BEGIN |LS0tLS1CRUdJTi)`)
	uuid        = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	hash        = regexp.MustCompile(`(^|-)([0-9a-f]{32}|[0-9a-f]{64})$`)
	// generated matches the end of a name that an operator makes from a hash in base 32, or from random letters.
	generated = regexp.MustCompile(`-([0-9a-v]{12,13}|[a-z]{24,})$`)
	// revised matches the copies that an API server's operator makes of its configuration, one for each revision.
	revised = regexp.MustCompile(`^((?:audit|encryption-config)-)\d+$`)
	// inputVersion matches a key and its value under which an operator notes the resource version of an input.
	inputVersion = regexp.MustCompile(`-(config|secret)-version=\d+$`)
	word         = regexp.MustCompile(`[\w.-]+`)
)

// scrubber takes out of objects what differs between any two clusters.
type scrubber struct {
	// words maps the names that are replaced only where they stand whole, and parts replaces the others anywhere.
	words map[string]string
	parts *strings.Replacer
	// shortNames maps the names that are replaced only where they are a field's whole value.
	shortNames map[string]string
}

// newScrubber learns the names of all the clusters, so that a capture which lacks its nodes is scrubbed as the other side is.
func newScrubber(clusters ...*Cluster) scrubber {
	s := scrubber{words: map[string]string{}, shortNames: map[string]string{}}
	parts := map[string]string{}
	for _, cluster := range clusters {
		infrastructure := cluster.fields(configv1.GroupName, "Infrastructure", platform.ConfigName)
		if name := text(infrastructure, "status", "infrastructureName"); len(name) >= distinctiveLength {
			parts[name] = "<infrastructure>"
		} else {
			s.shortNames[name] = "<infrastructure>"
		}
		if api, err := url.Parse(text(infrastructure, "status", "apiServerURL")); err == nil && api.Host != "" {
			parts[api.Host] = "<api>"
			if domain, found := strings.CutPrefix(api.Hostname(), "api."); found && len(domain) >= distinctiveLength {
				parts[domain] = "<domain>"
			}
		}
		for _, node := range cluster.nodes() {
			s.learnNode(node.GetName(), parts)
			for _, address := range entries(node.Object, "status", "addresses") {
				s.learnNode(text(address, "address"), parts)
			}
		}
	}
	// A Replacer prefers the pair that comes first.
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, name, parts[name])
	}
	s.parts = strings.NewReplacer(pairs...)
	return s
}

func (s scrubber) learnNode(name string, parts map[string]string) {
	address := net.ParseIP(name)
	switch {
	case address.IsLoopback():
	case address != nil && address.To4() == nil:
		parts["["+name+"]"] = "<node>"
		s.shortNames[name] = "<node>"
	case address != nil || len(name) >= distinctiveLength:
		s.words[name] = "<node>"
	case name != platform.Master && name != platform.Worker:
		s.shortNames[name] = "<node>"
	}
}

// text puts placeholders in a name, a key or a value.
func (s scrubber) text(value string) string {
	if certificate.MatchString(value) {
		return "<certificate>"
	}
	value = word.ReplaceAllStringFunc(value, func(found string) string {
		if len(found) == 36 && uuid.MatchString(found) {
			return "<uid>"
		}
		return cmp.Or(s.words[found], found)
	})
	if len(value) >= 32 {
		value = hash.ReplaceAllString(value, "$1<hash>")
	}
	return s.parts.Replace(value)
}

// field is text for a field's value, of which the key tells more.
func (s scrubber) field(key, value string) string {
	switch key {
	case "caBundle":
		return "<certificate>"
	case "name", "secretName", "bucket", "container":
		value = withoutGeneratedEnd(revised.ReplaceAllString(value, "$1<revision>"))
	}
	return s.text(value)
}

func withoutGeneratedEnd(name string) string {
	end := generated.FindString(name)
	// A word such as "-controllers" can be as long as a hash, but has no digit.
	if end == "" || (len(end) < longestWord && !strings.ContainsAny(end, "0123456789")) {
		return name
	}
	return strings.TrimSuffix(name, end) + "-<hash>"
}

// place is where a value stands in its object.
type place struct {
	// key is the value's own, or that of the list that it is in.
	key string
	// managed is true in a status and in metadata, where controllers keep their books.
	managed bool
	// inLabels is true for a label or an annotation, which says something by being there.
	inLabels bool
}

func (p place) child(key string) place {
	parent := strings.ToLower(p.key)
	return place{
		key:      key,
		managed:  p.managed || key == "status" || key == "metadata",
		inLabels: strings.HasSuffix(parent, "labels") || parent == "annotations" || parent == "nodeselector",
	}
}

// value gives a copy without noise, or nil if nothing is left. What is empty counts as absent.
func (s scrubber) value(at place, value any) any {
	switch v := value.(type) {
	case map[string]any:
		if scrubbed := s.object(at, v); len(scrubbed) > 0 {
			return scrubbed
		}
		return nil
	case []any:
		if scrubbed := s.list(at, v); len(scrubbed) > 0 {
			return scrubbed
		}
		return nil
	case string:
		if (v == "" && !at.inLabels) || timestamp.MatchString(v) {
			return nil
		}
		if placeholder, known := s.shortNames[v]; known && v != "" {
			return placeholder
		}
		return s.field(at.key, v)
	}
	return value
}

func (s scrubber) object(at place, fields map[string]any) map[string]any {
	scrubbed := map[string]any{}
	for key, value := range fields {
		switch {
		// A condition's reason and message tell of the moment.
		case at.key == "conditions" && at.managed && key != "type" && key != "status":
		case at.key == "metadata" && (key == "name" || key == "generateName" || key == "namespace"):
		case at.managed && isBookkeeping(key, value):
		// A selector for the pods of one template, by the template's hash.
		case at.key == "matchExpressions" && key == "values" && strings.HasSuffix(text(fields, "key"), "hash"):
		default:
			if kept := s.value(at.child(key), value); kept != nil {
				scrubbed[s.text(key)] = kept
			}
		}
	}
	return scrubbed
}

func isBookkeeping(key string, value any) bool {
	text, _ := value.(string)
	return bookkeeping.MatchString(key) || allocated.MatchString(key) || inputVersion.MatchString(key+"="+text) ||
		key == corev1.LastAppliedConfigAnnotation
}

func (s scrubber) list(at place, items []any) []any {
	var scrubbed []any
	for _, item := range items {
		// The core API group is named "".
		if item == "" {
			scrubbed = append(scrubbed, item)
		} else if kept := s.value(at, item); kept != nil {
			scrubbed = append(scrubbed, kept)
		}
	}
	return scrubbed
}

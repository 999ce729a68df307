package layout

import "regexp"

// Pattern matches a file's name from the beginning of one of its folders on.
type Pattern struct{ pattern *regexp.Regexp }

// NewPattern puts a slash first, since a search can skip to a literal. Names in a capture are long and many.
func NewPattern(pattern string) Pattern {
	return Pattern{regexp.MustCompile("/" + pattern)}
}

// Groups gives the whole match and then its groups, or nil.
func (p Pattern) Groups(name string) []string { return p.pattern.FindStringSubmatch("/" + name) }

// Matches reports whether there is a match.
func (p Pattern) Matches(name string) bool { return p.pattern.MatchString("/" + name) }

// FolderAbove gives the part of a name before the match.
func (p Pattern) FolderAbove(name string) (folder string, matches bool) {
	place := p.pattern.FindStringIndex("/" + name)
	if place == nil {
		return "", false
	}
	return name[:max(place[0]-1, 0)], true
}

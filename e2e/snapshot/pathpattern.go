package snapshot

import "regexp"

// pathPattern matches a file's name from the beginning of one of its folders on.
type pathPattern struct{ pattern *regexp.Regexp }

// newPathPattern puts a slash first, since a search can skip to a literal. Names in a capture are long and many.
func newPathPattern(pattern string) pathPattern {
	return pathPattern{regexp.MustCompile("/" + pattern)}
}

// groups gives the whole match and then its groups, or nil.
func (p pathPattern) groups(name string) []string { return p.pattern.FindStringSubmatch("/" + name) }

func (p pathPattern) matches(name string) bool { return p.pattern.MatchString("/" + name) }

// folderAbove gives the part of a name before the match.
func (p pathPattern) folderAbove(name string) (folder string, matches bool) {
	place := p.pattern.FindStringIndex("/" + name)
	if place == nil {
		return "", false
	}
	return name[:max(place[0]-1, 0)], true
}

// Package exception holds what known issues and waivers share: a reason, a link, and a last day.
package exception

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Check rejects an exception that does not say why, where and until when.
func Check(reject func(path, message string), at, link, reason, expires string) {
	if address, err := url.Parse(link); err != nil || address.Host == "" || !strings.HasPrefix(address.Scheme, "http") {
		reject(at+".link", "missing or not a URL; give the bug's address, beginning with https://")
	}
	if reason == "" {
		reject(at+".reason", "missing; say why this failure is acceptable")
	}
	if _, err := time.Parse(time.DateOnly, expires); err != nil {
		reject(at+".expires", fmt.Sprintf("%q is not a date; write it like 2027-03-31", expires))
	}
}

// Expired reports whether an exception's last day, in UTC, is over.
func Expired(expires string, now time.Time) bool {
	last, err := time.Parse(time.DateOnly, expires)
	return err != nil || !now.Before(last.AddDate(0, 0, 1))
}

// Matches reports whether text fits a pattern in which * stands for anything. An empty pattern fits all.
func Matches(pattern, text string) bool {
	return pattern == "" || regexp.MustCompile(`^`+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)+`$`).MatchString(text)
}

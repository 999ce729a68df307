package platform

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	partOfWhole = regexp.MustCompile(`(\d{1,15})(?: out of | of |/)(\d{1,15})((?: [A-Za-z]+){1,4})`)
	stillToGo   = regexp.MustCompile(`(?:awaiting|waiting for) (\d{1,15}) ([a-z]+)`)
	finished    = regexp.MustCompile(`(?i)\b(updated|upgraded|done|completed?|migrated|processed|synced)\b`)
	unfinished  = regexp.MustCompile(`(?i)\b(degraded|misplaced|remaining|pending)\b`)
)

// Count is a measure of progress in a message, such as "21 out of 26 updated" or "awaiting 3 nodes".
type Count struct {
	// Subject tells it from the message's other counts.
	Subject string
	// Done rises as the work goes on. For a count of what is left it is negative, and Total is 0.
	Done, Total int
}

// CountsIn gives the counts whose direction their words tell.
func CountsIn(message string) (counts []Count) {
	for _, match := range partOfWhole.FindAllStringSubmatch(message, -1) {
		part, _ := strconv.Atoi(match[1]) // the pattern takes only digits, and few enough
		whole, _ := strconv.Atoi(match[2])
		switch subject := strings.TrimSpace(match[3]); {
		case unfinished.MatchString(subject):
			counts = append(counts, Count{Subject: subject, Done: -part})
		case finished.MatchString(subject) && part < whole:
			counts = append(counts, Count{Subject: subject, Done: part, Total: whole})
		}
	}
	if !strings.Contains(message, "waiting") {
		return counts // the pattern is slow, and a wait asks this of every cause
	}
	for _, match := range stillToGo.FindAllStringSubmatch(message, -1) {
		left, _ := strconv.Atoi(match[1])
		counts = append(counts, Count{Subject: match[2], Done: -left})
	}
	return counts
}

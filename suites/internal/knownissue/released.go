package knownissue

import "regexp"

var (
	remarkOnLimit    = regexp.MustCompile(`(\(limit [^;)]+); .*?\)(: |$)`)
	failedExpression = regexp.MustCompile(`^after \S+, (.*?) does not hold`)
	missingObject    = regexp.MustCompile(`^after \S+, does not exist`)
)

// releasedWording gives a message as the first release wrote it, without the details that were added since.
// Users' known issues were written against that text, and must still match.
func releasedWording(check, message string) string {
	if check != AssertionCheck {
		return remarkOnLimit.ReplaceAllString(message, "$1)$2")
	}
	if match := failedExpression.FindStringSubmatch(message); match != nil {
		return "this does not hold: " + match[1]
	}
	if missingObject.MatchString(message) {
		return "does not exist"
	}
	return message
}

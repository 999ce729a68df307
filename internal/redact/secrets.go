package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Mask takes the place of a secret.
const Mask = "xxxxx"

var (
	wordWithAt = regexp.MustCompile(`[^\s"]*@[^\s"]*`)
	portOnly   = regexp.MustCompile(`^\d+[/?#]`)
	// Each keeps its first group.
	knownTokens = []struct {
		marker  string
		pattern *regexp.Regexp
	}{
		{"sha256~", regexp.MustCompile(`(sha256~)[\w-]{20,}`)},
		{"eyJ", regexp.MustCompile(`()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
		{"Bearer ", regexp.MustCompile(`(Bearer )[\w.~+/=-]{12,}`)},
		{"PRIVATE KEY-----", regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)},
	}
	authorization = regexp.MustCompile(`(?i)(authorization[\\"']*[:=][\s\\"'\[]*(?:basic|bearer|token|negotiate) +)[^\s"'\\\]]+`)

	nameInText = regexp.MustCompile(`[\w./-]+`)
	secretName = regexp.MustCompile(`(?i)(pass(word|wd|phrase)|([_.-]|require)pass|token|secret|masterauth|key-data|` +
		`(api|access|secret|private|account|client|encryption|license|signing)[_-]?key)$`)
	// These are ordinary words too, and label a secret only in an assignment.
	weakName = regexp.MustCompile(`(?i)(^|[_.-])(auth|pass|pwd|credentials?)$`)
	// The group is the quote that opens the value.
	assignment = regexp.MustCompile(`^(?:\\*["']:|\\*["']? ?=) ?(\\*["'])?`)
	afterColon = regexp.MustCompile(`^:[ \t]*(\\*["'])?`)
	afterFlag  = regexp.MustCompile(`^[ \t]+(\\*["'])?`)
	// In JSON, a key such as a volume's "secret" may hold an object, whose own keys are judged, or a switch.
	jsonWithoutText = regexp.MustCompile(`^": ?(\{"|true[,}]|false[,}])`)
	// Go wraps errors as "get the token: connection refused".
	errorWord = regexp.MustCompile(`^(?i:an?|the|no|not|error|failed|unable|cannot|could|context|connection|dial|get|post|open|secrets?|` +
		`invalid|unauthorized|forbidden|timed)\b[ :]`)
)

// IsSecretName reports whether a flag or a key is named as if its value were a secret.
func IsSecretName(name string) bool { return mentionsSecret(name) && secretName.MatchString(name) }

// mentionsSecret spares most texts the patterns, which are slow.
func mentionsSecret(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc([]string{"pass", "token", "secret", "key", "auth", "pwd", "credential"}, func(part string) bool {
		return strings.Contains(lower, part)
	})
}

// Secrets masks passwords in addresses, tokens of known shapes, and values that are labelled as secrets.
func Secrets(text string) string {
	text = credentials(text)
	// Most strings in an object are plain names, which label nothing.
	if !strings.ContainsAny(text, "=: \t") || !mentionsSecret(text) {
		return text
	}
	if strings.Contains(strings.ToLower(text), "authorization") {
		text = authorization.ReplaceAllString(text, "${1}"+Mask)
	}
	return labelled(text)
}

// credentials masks only what is a secret by its shape, and so leaves the words that a diagnosis reads.
func credentials(text string) string {
	if lastAt(text) >= 0 {
		text = wordWithAt.ReplaceAllStringFunc(text, maskAddresses)
	}
	for _, token := range knownTokens {
		if strings.Contains(text, token.marker) {
			text = token.pattern.ReplaceAllString(text, "${1}"+Mask)
		}
	}
	return text
}

func mayHoldCredentials(text string) bool {
	for _, token := range knownTokens {
		if strings.Contains(text, token.marker) {
			return true
		}
	}
	return lastAt(text) >= 0
}

// lastAt gives the place of the last "@" that does not begin an image's digest, or -1.
func lastAt(text string) int {
	at := strings.LastIndexByte(text, '@')
	for at >= 0 && (strings.HasPrefix(text[at:], "@sha256:") || strings.HasPrefix(text[at:], "@sha512:")) {
		at = strings.LastIndexByte(text[:at], '@')
	}
	return at
}

// maskAddresses takes a word of URLs. People leave out the scheme, and put "/" and "@" in a password unescaped.
func maskAddresses(word string) string {
	addresses := strings.Split(word, "://")
	for i, address := range addresses {
		before, rest, _ := strings.Cut(address[:max(lastAt(address), 0)], ":")
		user := before[strings.LastIndexByte(before, '=')+1:]
		hasPath := portOnly.MatchString(rest) && !strings.Contains(strings.ToLower(word), "proxy")
		if rest != "" && !hasPath && !strings.Contains(user, "/") && user != "mailto" {
			addresses[i] = before + ":" + Mask + address[lastAt(address):]
		}
	}
	return strings.Join(addresses, "://")
}

// Address masks the password of a value that is known to be one address, whatever characters that has.
func Address(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if found {
		scheme += "://"
	} else {
		scheme, rest = "", address
	}
	at := strings.LastIndexByte(rest, '@')
	user, _, hasPassword := strings.Cut(rest[:max(at, 0)], ":")
	if !hasPassword {
		return address
	}
	return scheme + user + ":" + Mask + rest[at:]
}

func labelled(text string) string {
	var masked strings.Builder
	done := 0
	for _, place := range nameInText.FindAllStringIndex(text, -1) {
		if place[0] < done {
			continue
		}
		start, end := valueOf(text[place[0]:place[1]], text[place[1]:])
		if end > start {
			masked.WriteString(text[done:place[1]+start] + Mask)
			done = place[1] + end
		}
	}
	return masked.String() + text[done:]
}

// valueOf finds the secret in the text after a name. Its place is empty if the name labels none.
func valueOf(name, rest string) (start, end int) {
	if !mentionsSecret(name) {
		return 0, 0
	}
	strong := IsSecretName(name)
	if (!strong && !weakName.MatchString(name)) || jsonWithoutText.MatchString(rest) {
		return 0, 0
	}
	separator := assignment.FindStringSubmatch(rest)
	// A name with a "/" before a colon is a file or an object, which a message is about.
	if separator == nil && strong && !strings.Contains(name, "/") {
		separator = afterColon.FindStringSubmatch(rest)
		if separator != nil && errorWord.MatchString(rest[len(separator[0]):]) {
			return 0, 0
		}
	}
	if separator == nil && strong && (strings.HasPrefix(name, "-") || name == "requirepass") {
		separator = afterFlag.FindStringSubmatch(rest)
	}
	if separator == nil {
		return 0, 0
	}
	start = len(separator[0])
	value, quote := rest[start:], separator[1]
	length := strings.IndexAny(value+" ", " \t\r\n\"")
	if closing := strings.Index(value, quote); quote != "" && closing >= 0 {
		length = closing
	} else if strings.HasPrefix(value, "--") {
		length = 0 // the flag takes no value
	}
	return start, start + length
}

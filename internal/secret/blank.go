package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "***"

var (
	words = []string{
		"accesskey", "access_key", "access.key", "accessid", "secret", "password", "passwd", "token", "credential",
		"apikey", "api_key", "api.key", "private_key", "private.key", "skynet_alisa_", "skynet_connection",
		"authorization", "cookie", "signature",
	}
	endings = []string{"_ak", ".ak", "_sk", ".sk", "pwd"}
	// inValue finds the password in an address or a connection string.
	inValue = regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret|token|access_?key)=)[^&;\s]+|(://[^/:@\s]*:)[^\s]+(@)`)
)

// Blank returns a setting's value without the credentials that scripts are known to pass along.
func Blank(name, value string) string {
	switch {
	case IsName(name):
		return Mask
	case !strings.ContainsAny(value, "=@"):
		return value
	}
	return inValue.ReplaceAllString(value, "${1}${2}"+Mask+"${3}")
}

// IsName reports whether a name suggests a key, password or token.
func IsName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) }) ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

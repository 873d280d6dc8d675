package redact

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// InEnvironment returns the secrets that can be recognised among variables, which are given as NAME=VALUE.
func InEnvironment(env []string) (secrets []Secret) {
	for _, entry := range env {
		name, text, _ := strings.Cut(entry, "=")
		secrets = append(secrets, guess(name, text)...)
	}
	return secrets
}

// guess returns a variable's whole value if its name marks it as secret, and any secrets inside the value.
func guess(name, text string) (secrets []Secret) {
	if len(text) < MinCredentialLength {
		return nil
	}
	if isSecret(name, text) {
		secrets = append(secrets, Secret{Name: name, Value: text, Guessed: true})
	}
	// Each part has a name of its own, so that a resume can put it back.
	for i, part := range slices.Compact(slices.Concat(inURLs(text), inSettings(text))) {
		secret := Secret{Name: name + ":password", Value: part, Guessed: true}
		if i > 0 {
			secret.Name += fmt.Sprint(i + 1)
		}
		secrets = append(secrets, secret)
	}
	return secrets
}

// The patterns are compiled on first use, since flow starts itself again for every keeper and plugin.
var (
	// A password may hold an @ that nobody has escaped, so it runs to the last one before the host.
	urlUser = pattern(`://([^\s/:@]*)(?::([^\s/]*))?@`)
	// This starts a setting in a query, a connection string, a list of headers, JSON or command-line flags.
	settingName = pattern(`([A-Za-z_][\w-]*)"?\s*[=:]\s*"?(?:(?i:bearer|basic|token) +)?`)

	nameWord = pattern(`[A-Z]?[a-z]+|[A-Z]+`)
	number   = pattern(`^[-+]?[0-9][0-9.,_]*$`)
	word     = pattern(`^\pL\p{Ll}*$|^\p{Lu}+$`)
	// This is an identifier, such as created_at.
	joinedWords = pattern(`^[a-z]+([-_.:/][a-z]+)+$`)
	// This is a relative path. Base64 has slashes too, but no dot.
	fileName = pattern(`^(\.\.?|~)/|^[\w./-]+\.(json|pem|key|p12|pfx|crt|txt|ya?ml|toml|env|gpg|asc|jks)$`)
	// This stands for a value that is kept elsewhere, as ${NAME} and op://vault/item do.
	reference = pattern(`^\$\{?\w+\}?$|^[a-z][a-z0-9+.-]*://`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func inURLs(text string) (passwords []string) {
	if !strings.Contains(text, "://") {
		return nil
	}
	const shortestToken = 20
	for _, match := range urlUser().FindAllStringSubmatch(text, -1) {
		user, password := match[1], match[2]
		if len(user) >= shortestToken && (password == "" || password == "x-oauth-basic") {
			password = user // as in https://TOKEN@host
		}
		if !canBeSecret(password) {
			continue
		}
		passwords = append(passwords, password)
		if decoded, err := url.PathUnescape(password); err == nil && canBeSecret(decoded) {
			passwords = append(passwords, decoded)
		}
	}
	return passwords
}

func inSettings(text string) (secrets []string) {
	if !strings.ContainsAny(text, "=:") || !mentionsSecret(text) {
		return nil
	}
	for _, at := range settingName().FindAllStringSubmatchIndex(text, -1) {
		before, name, value := text[:at[2]], text[at[2]:at[3]], text[at[1]:]
		// In a URL or a list of paths, a colon follows a name that is not that of a setting.
		isPlace := text[at[3]:at[1]] == ":" && before != strings.TrimRight(before, "/.@:")
		if isPlace || !mentionsSecret(name) {
			continue
		}
		if end := strings.IndexAny(value, " \t\r\n\"',;&"); end >= 0 {
			value = value[:end]
		}
		if isSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

var (
	// A word that ends in one of these marks a name as secret, as in PGPASSWORD.
	secretEndings = []string{
		"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "SECRETS", "TOKEN", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHKEY", "AUTHORIZATION", "SSHPASS",
	}
	// These mark it only as whole words: BYPASS is no password.
	secretWords = []string{"PASS", "PWD", "PW", "PAT", "CREDS", "JWT", "BEARER", "COOKIE"}
	// These often name something harmless, as in SORT_KEY, so the value must not look like an identifier.
	doubtfulWords = []string{"KEY", "KEYS", "TOKENS", "AUTH", "SALT", "HEADERS"}
	// After one of these, KEY is a credential without doubt.
	keyKinds = []string{"API", "ACCESS", "PRIVATE", "MASTER", "SIGNING", "ENCRYPTION", "LICENSE"}
	// A name with one of these holds something that is meant to be seen.
	publicWords = []string{"PUBLIC", "PUBLISHABLE", "CACHE", "SORT", "PARTITION", "FOREIGN", "IDEMPOTENCY"}
	// A name that ends in one of these says something about a secret, and does not hold it.
	aboutWords = []string{
		"FILE", "PATH", "DIR", "HOME", "SOCK", "URL", "URI", "ENDPOINT", "HOST", "DOMAIN", "NAME", "USER", "USERNAME",
		"ID", "ARN", "TYPE", "MODE", "METHOD", "PROVIDER", "BACKEND", "STORE", "HELPER", "COMMAND", "CMD", "HEADER",
		"PREFIX", "ALGORITHM", "VERSION", "REGION", "SCOPE", "SCOPES", "ISSUER", "AUDIENCE", "EXPIRATION", "EXPIRY",
		"TTL", "MODEL", "EMAIL", "AT",
	}
)

// mentionsSecret is a quick test that spares most values the search for settings.
func mentionsSecret(text string) bool {
	upper := strings.ToUpper(text)
	occurs := func(marker string) bool { return strings.Contains(upper, marker) }
	return slices.ContainsFunc(secretEndings, occurs) || slices.ContainsFunc(secretWords, occurs) ||
		slices.ContainsFunc(doubtfulWords, occurs)
}

// isSecret says whether a name marks its value as secret, and the value can be one.
func isSecret(name, text string) bool {
	isWebhook := strings.Contains(strings.ToUpper(name), "WEBHOOK") && strings.HasPrefix(text, "https://")
	if isWebhook {
		return true // whoever has its address can post to it
	}
	if name == "PWD" || !mentionsSecret(name) {
		return false
	}
	words := nameWord().FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToUpper(words[i])
	}
	has := func(wanted []string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(wanted, w) })
	}
	hasEnding := slices.ContainsFunc(words, func(w string) bool {
		return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(w, ending) })
	})
	switch {
	case slices.Contains(aboutWords, words[len(words)-1]):
		return false
	case hasEnding || has(secretWords) || has(doubtfulWords) && has(keyKinds):
		return canBeSecret(text)
	case has(doubtfulWords) && !has(publicWords) && !strings.HasPrefix(name, "GIT_CONFIG_KEY_"):
		return canBeSecret(text) && !joinedWords().MatchString(text)
	}
	return false
}

// canBeSecret is false of a path, a number and a plain word. These also occur
// in ordinary output, which redacting them would corrupt.
func canBeSecret(text string) bool {
	const longestWord, longestNumber = 15, 19
	text = strings.TrimSpace(text)
	switch {
	case len(text) < MinCredentialLength, reference().MatchString(text), isPath(text):
		return false
	case number().MatchString(text):
		return len(text) > longestNumber
	case word().MatchString(text):
		return len([]rune(text)) > longestWord
	}
	return true
}

func isPath(text string) bool {
	below, absolute := strings.CutPrefix(text, "/")
	if !absolute {
		return fileName().MatchString(text)
	}
	// A key in Base64 can start with a slash too, but not with the name of a folder at the root.
	top, _, _ := strings.Cut(below, "/")
	_, err := os.Stat("/" + top)
	return top != "" && err == nil || fileName().MatchString(text) || joinedWords().MatchString(below)
}

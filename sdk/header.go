package sdk

import (
	"path/filepath"
	"regexp"
	"strings"
)

// HeaderVariable describes a variable that a tool's configuration puts in an HTTP header. It is a
// credential if either name says so, or if its value is as long as a key and has a digit. Others,
// such as a path or the name of a team, are no secret, and redacting them would corrupt the run's output.
func (s Settings) HeaderVariable(header, name string) Variable {
	const shortestKey = 16
	secretive := regexp.MustCompile(`(?i)access|auth|cookie|cred|key|pass|secret|signature|token`)
	value := s.Getenv(name)
	keyLike := len(value) >= shortestKey && strings.ContainsAny(value, "0123456789") && !filepath.IsAbs(value)
	return Variable{Name: name, Credential: keyLike || secretive.MatchString(header+" "+name)}
}

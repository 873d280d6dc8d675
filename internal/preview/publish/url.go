package publish

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/sdk"
)

func (r Request) isURL() bool { return sdk.Scheme(r.Project) != "" }

// resolveURL is resolve for a project that is a URL.
func (r Request) resolveURL() (Request, error) {
	u, err := url.Parse(r.Project)
	if err != nil || u.Hostname() == "" || !utf8.ValidString(r.Project) {
		// Neither it nor the parser's complaint is repeated, since a password in it could not be found.
		return r, errors.New("the project is not a valid URL; write it like http://localhost:3000/page, " +
			"with any special characters percent-encoded")
	}
	u.Path = cmp.Or(u.Path, "/")
	r.Project = u.String()
	if r.Dir, err = filepath.Abs(r.Dir); err != nil {
		return r, err
	}
	r.OptionsDir = cmp.Or(r.OptionsDir, r.Dir)
	r.RootDir, err = filepath.Abs(cmp.Or(r.RootDir, filepath.Join(r.Dir, defaultRoot)))
	return r, err
}

// source is the project as it is stored and shown. Only the producer gets a URL's credentials.
func (r Request) source() string {
	if r.isURL() {
		return HideInURLs(r.Project)
	}
	return r.Project
}

// projectName is short, and holds no credentials.
func projectName(project string) string {
	if sdk.Scheme(project) == "" {
		return filepath.Base(project)
	}
	u, err := url.Parse(project)
	if err != nil {
		return "the URL"
	}
	return u.Host + strings.TrimSuffix(u.EscapedPath(), "/")
}

func withoutPort(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	return u.String()
}

// The credentials in a URL are its user and password, and the parameters whose names say so.
// Neither pattern reaches past the end of a JSON string.
const (
	userPattern      = `://[^/?#\s"]*@`
	parameterPattern = `(?i)((?:[?&#]|\\u0026)(?:[\w.-]*(?:token|key|secret|password|signature|credential)s?|` +
		`auth|authorization|jwt|pass|pwd|sig)=)([^&#\s"'\\]+)`
)

const placeholder = "REDACTED"

// HideInURLs takes the credentials out of every URL in a text.
func HideInURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	text = regexp.MustCompile(userPattern).ReplaceAllString(text, "://")
	return regexp.MustCompile(parameterPattern).ReplaceAllString(text, "${1}"+placeholder)
}

// hide is HideInURLs, and also finds the project's own credentials outside a URL.
func (r Request) hide(text string) string {
	const shortest = 8 // a shorter one may well be a word of the text
	if text = HideInURLs(text); !r.isURL() {
		return text
	}
	var secrets []string
	if u, err := url.Parse(r.Project); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, cmp.Or(password, u.User.Username()))
	}
	for _, match := range regexp.MustCompile(parameterPattern).FindAllStringSubmatch(r.Project, -1) {
		decoded, _ := url.QueryUnescape(match[2])
		secrets = append(secrets, match[2], decoded)
	}
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, placeholder)
		}
	}
	return text
}

// hideIn is hide for all that a producer says.
func (r Request) hideIn(rendering sdk.Rendering) sdk.Rendering {
	rendering.Headline, rendering.Facts = r.hide(rendering.Headline), []byte(r.hide(string(rendering.Facts)))
	for _, texts := range [][]string{rendering.Warnings, rendering.NextActions} {
		for i, text := range texts {
			texts[i] = r.hide(text)
		}
	}
	return rendering
}

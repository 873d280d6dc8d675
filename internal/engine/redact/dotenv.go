package redact

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxDotenvBytes is far more than any environment holds.
const maxDotenvBytes = 4 << 20

// isDotenv says whether a file's name is that of a file of variables, such as .env or .env.local.
// An example is not one, since its placeholders also stand in the project's documents.
func isDotenv(name string) bool {
	if slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext(name)) {
		return false
	}
	return strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") ||
		slices.Contains([]string{".dev.vars", ".flaskenv", ".npmrc"}, name)
}

// InDirectory returns the secrets in the dotenv files that lie directly in a directory.
func InDirectory(dir string) (secrets []Secret) {
	entries, _ := os.ReadDir(dir) // what flow cannot read, its stages cannot print
	for _, entry := range entries {
		if isDotenv(entry.Name()) {
			secrets = append(secrets, inDotenv(dir, entry.Name())...)
		}
	}
	return secrets
}

// Shells, Node.js and Docker each read these files by rules of their own, and a
// dotenv library refuses a whole file for one line that is not in its dialect.
// No line may hide the secrets in the others, so each is taken by itself.
var assignment = pattern(`(?m)^[\x{FEFF} \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*` +
	`(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\n]*?))[ \t]*(?:;|[ \t]#.*)?$`)

// inDotenv returns the secrets in the file that has this name in dir.
func inDotenv(dir, name string) (secrets []Secret) {
	path := filepath.Join(dir, name)
	// A password manager may serve the file as a pipe, and reading that would wait for a person.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxDotenvBytes {
		return nil
	}
	content, _ := os.ReadFile(path) // as in InDirectory
	unescape := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, `$`)
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	for _, match := range assignment().FindAllStringSubmatch(lines, -1) {
		variable, doubleQuoted, otherwise := match[1], match[2], match[3]+match[4]
		for _, text := range slices.Compact([]string{unescape.Replace(doubleQuoted) + otherwise, doubleQuoted + otherwise}) {
			for _, secret := range guess(variable, text) {
				secret.Name = name + ":" + secret.Name
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}

// InCopies returns the secrets in the dotenv files among the named files and folders of a directory, at any depth.
func InCopies(dir string, names []string) (secrets []Secret) {
	for _, copied := range names {
		_ = fs.WalkDir(os.DirFS(dir), copied, func(name string, entry fs.DirEntry, _ error) error { // as in InDirectory
			if entry != nil && isDotenv(entry.Name()) {
				secrets = append(secrets, inDotenv(dir, name)...)
			}
			return nil
		})
	}
	return secrets
}

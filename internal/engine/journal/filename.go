package journal

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(?:(\d+)|"([a-z0-9_-]+)")\]`) })

func isUnusual(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && r != '-'
}

// FileName makes of a stage's path a name that is fit for a file and for a Git branch, and is that path's alone.
func FileName(stage string) string {
	const longest = 80
	dotted := plainKey().ReplaceAllString(stage, ".$1$2")
	name := strings.Join(strings.FieldsFunc(dotted, isUnusual), ".")
	if name == dotted && len(name) <= longest && !strings.HasSuffix(name, ".lock") {
		return name
	}
	sum := sha256.Sum256([]byte(stage))
	return fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:min(len(name), longest)], ""), sum[:4])
}

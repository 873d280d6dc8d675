package lang_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang/config"
)

// TestTheDocsTablesMatchTheSchema compares the schema with the tables whose first column has a heading such as
// "Attribute of `code` and `gate`" or "Result of every stage". A block can have several tables, on any pages.
func TestTheDocsTablesMatchTheSchema(t *testing.T) {
	inSchema, inDocs := entriesOfTheSchema(), entriesOfTheDocs(t)
	for entry := range inSchema {
		if inDocs[entry] == "" {
			t.Errorf("no table headed %q has a row for %s", entry.column+" of `"+entry.block+"`", entry.name)
		}
	}
	for entry, page := range inDocs {
		if !inSchema[entry] {
			t.Errorf("%s lists %s under %q, and the schema does not", page, entry.name, entry.column+" of `"+entry.block+"`")
		}
	}
}

// A tableEntry is one attribute, nested block or result field of one type of block.
type tableEntry struct{ column, block, name string }

func isStage(block *config.Schema) bool { return len(block.Result) > 0 }

func entriesOfTheSchema() map[tableEntry]bool {
	entries := map[tableEntry]bool{}
	for _, block := range everyBlock() {
		for _, attribute := range block.Attributes {
			entries[tableEntry{"Attribute", block.Type, attribute.Name}] = true
		}
		for _, nested := range block.Blocks {
			// What a file or a parallel block holds has sections of its own, and no rows.
			if block.Type != "" && !isStage(nested) {
				entries[tableEntry{"Attribute", block.Type, nested.Type}] = true
			}
		}
		for _, field := range block.Result {
			entries[tableEntry{"Result", block.Type, field.Name}] = true
		}
	}
	return entries
}

// entriesOfTheDocs returns the page on which each entry is.
func entriesOfTheDocs(t *testing.T) map[tableEntry]string {
	t.Helper()
	table := regexp.MustCompile(`(?m)^\| (Attribute|Result) of ([^|]+)\|.*\n((?:\|.*\n)+)`)
	entries := map[tableEntry]string{}
	for _, page := range files(t, "../../docs/*.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range table.FindAllStringSubmatch(string(text), -1) {
			column, blocks := match[1], blocksNamedBy(match[2])
			for row := range strings.Lines(match[3]) {
				for _, name := range namesIn(strings.Split(row, "|")[1]) {
					for _, block := range blocks {
						entries[tableEntry{column, block, name}] = page
					}
				}
			}
		}
	}
	return entries
}

func blocksNamedBy(heading string) []string {
	blocks := namesIn(heading)
	if strings.Contains(heading, "every stage") {
		for _, block := range slices.DeleteFunc(everyBlock(), func(b *config.Schema) bool { return !isStage(b) }) {
			blocks = append(blocks, block.Type)
		}
	}
	return blocks
}

var firstWordOfCode = regexp.MustCompile("`(\\w+)[^`]*`")

// namesIn returns the first word of each piece of code in a table's cell.
func namesIn(cell string) []string {
	var names []string
	for _, match := range firstWordOfCode.FindAllStringSubmatch(cell, -1) {
		names = append(names, match[1])
	}
	return names
}

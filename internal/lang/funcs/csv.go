package funcs

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/value"
)

// csvDecode is not cty's, which reads a table with CR line ends as a header without rows.
func csvDecode() function.Function {
	return New(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		text := strings.TrimPrefix(value.Bytes(args[0]), "\uFEFF")
		if err := checkUTF8(text); err != nil {
			return cty.NilVal, err
		}
		return decodeTable(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text))
	}, Text("str"))
}

// checkUTF8 refuses text in another encoding, which would be read as other letters or as none.
func checkUTF8(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", number)
		}
	}
	return nil
}

func decodeTable(text string) (cty.Value, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	var header []string
	var rows []cty.Value
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return cty.NilVal, fmt.Errorf(`%w; put a cell that holds a quote between quotes, and write that quote as ""`, err)
		}
		switch line, _ := reader.FieldPos(0); {
		case !slices.ContainsFunc(cells, isFilled): // a spreadsheet saves an empty row as commas
		case header == nil:
			// Where each name follows a comma and a space, so will the cells.
			reader.TrimLeadingSpace = len(cells) > 1 && !slices.ContainsFunc(cells[1:], func(cell string) bool {
				return !strings.HasPrefix(cell, " ")
			})
			header, err = columnNames(cells)
		case len(cells) < len(header) || slices.ContainsFunc(cells[len(header):], isFilled):
			err = fmt.Errorf("line %d does not fit the header: it has %d cells, not %d; the first line must name the "+
				"columns, and a cell that holds a comma goes between quotes", line, len(cells), len(header))
		default:
			rows = append(rows, rowOf(header, cells))
			err = size{values: len(rows) * (1 + len(header))}.check(sizeLimit)
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case header == nil:
		return cty.NilVal, errors.New("the text is empty; its first line must name the columns")
	case rows == nil:
		return cty.ListValEmpty(rowOf(header, header).Type()), nil
	}
	return cty.ListVal(rows), nil
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func columnNames(cells []string) ([]string, error) {
	if i := strings.IndexAny(cells[0], ";\t|"); len(cells) == 1 && i >= 0 {
		return nil, fmt.Errorf("the header %.60q has %q between its names; save the table with commas between the cells",
			cells[0], cells[0][i:i+1])
	}
	for !isFilled(cells[len(cells)-1]) { // a spreadsheet may save empty columns after the table
		cells = cells[:len(cells)-1]
	}
	seen := map[string]bool{}
	for i, cell := range cells {
		if cell = strings.TrimSpace(cell); seen[cell] && cell == "" {
			return nil, errors.New("several columns have no name; the first line must name each column")
		} else if seen[cell] {
			return nil, fmt.Errorf("two columns are called %q; give each its own name", cell)
		}
		seen[cell], cells[i] = true, value.Text(cell).AsString()
	}
	return cells, nil
}

func rowOf(header, cells []string) cty.Value {
	row := make(map[string]cty.Value, len(header))
	for i, name := range header {
		row[name] = value.Text(cells[i])
	}
	return cty.ObjectVal(row)
}

package lsp

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/plugin"
)

// An offer gathers the items that can replace one word. The editor picks those that fit what has been typed.
type offer struct {
	replaces span
	snippets bool
	items    []completionItem
}

// add offers an item that inserts a text, or a snippet if it has one and the editor takes those.
func (o *offer) add(item completionItem, text, snippet string) {
	if item.TextEdit = (textEdit{o.replaces, text}); snippet != "" && o.snippets {
		item.TextEdit.NewText, item.Format = snippet, snippetFormat
	}
	o.items = append(o.items, item)
}

func (o *offer) addFields(fields []value.Field, kind itemKind, suffix string) {
	for _, field := range fields {
		if hclsyntax.ValidIdentifier(field.Name) {
			o.add(completionItem{Label: field.Name, Kind: kind, Detail: field.Type.String(), Documentation: field.Description},
				field.Name+suffix, "")
		}
	}
}

func (q *query) complete() []completionItem {
	word := q.file.wordAt(q.offset)
	o := &offer{replaces: q.file.span(word), snippets: q.server.snippets, items: []completionItem{}}
	p := q.file.placeAt(q.offset)
	if p == nil {
		return o.items
	}
	before, after := q.file.LineAround(word.Start.Byte)
	if p.block != nil && word.Start.Byte-len(before) < p.block.OpenBraceRange.End.Byte {
		before = string(q.file.Text[p.block.OpenBraceRange.End.Byte:word.Start.Byte])
	}
	given := p.attributeAt(q.offset)
	switch label := openLabel().FindStringSubmatch(before); {
	case given != nil && q.offset >= given.EqualsRange.End.Byte:
		q.completeValue(o, q.expressionAt(p, given))
	case label != nil:
		q.completeLabel(o, p, label[1], label[2])
	case strings.TrimSpace(before) == "" && !p.inComment(q.offset):
		rest := strings.TrimSpace(after[word.End.Byte-word.Start.Byte:])
		q.completeBody(o, p, given, rest == "" || rest == "}")
	}
	return o.items
}

var openLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\w+)\s+"(.*[.]|)$`) })

// inComment says whether an offset between a body's items is within /* and */.
func (p *place) inComment(offset int) bool {
	start := 0
	after := func(r hcl.Range) {
		if r.End.Byte <= offset {
			start = max(start, r.End.Byte)
		}
	}
	if p.block != nil {
		after(p.block.OpenBraceRange)
	}
	for _, attribute := range p.body.Attributes {
		after(attribute.SrcRange)
	}
	for _, block := range p.body.Blocks {
		after(block.CloseBraceRange)
	}
	// An open comment is no token, so it is closed here to see whether it makes one.
	text := slices.Concat(p.file.Text[start:offset], []byte(" */"))
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	last := tokens[max(0, len(tokens)-2)]
	return last.Type == hclsyntax.TokenComment && bytes.HasSuffix(last.Bytes, []byte("*/"))
}

// completeBody offers the attributes and blocks that the block can still take. If the word is alone on
// its line, an item brings what must follow the name.
func (q *query) completeBody(o *offer, p *place, current *hclsyntax.Attribute, alone bool) {
	held := p.held()
	for _, a := range q.attributes(p) {
		if given := p.body.Attributes[a.Name]; (given == nil || given == current) && held.WhyNot(a.Name) == "" {
			text := a.Name
			if alone {
				text += " = "
			}
			o.add(completionItem{Label: a.Name, Kind: attributeItem, Detail: a.Rule.Type.String(), Documentation: a.Description},
				text, "")
		}
	}
	for _, schema := range p.schema.Blocks {
		isThere := func(b *hclsyntax.Block) bool { return b.Type == schema.Type && !touches(b.TypeRange, q.offset) }
		if schema.Naming == config.Single && slices.ContainsFunc(p.body.Blocks, isThere) {
			continue
		}
		var snippet string
		if alone {
			snippet = blockSnippet(schema)
		}
		o.add(completionItem{Label: schema.Type, Kind: blockItem, Detail: "block", Documentation: schema.Description},
			schema.Type, snippet)
	}
}

func blockSnippet(schema *config.Schema) string {
	if schema.Naming <= config.Single {
		return schema.Type + " {\n\t$0\n}"
	}
	return schema.Type + " \"$1\" {\n\t$0\n}"
}

// completeLabel offers the stages that a mock can name after the part of a path that is written, or the plugins.
func (q *query) completeLabel(o *offer, p *place, blockType, written string) {
	switch schema := p.schema.Block(blockType); {
	case schema == nil:
	case schema.Naming == config.ByPath:
		const placeholder = "?"
		steps := p.workflow().followPath(written + placeholder)
		if last := len(steps) - 1; last >= 0 && steps[last].name == placeholder {
			in := steps[last].in
			for _, stage := range in.sketch().EveryStage() {
				if stage.Kind != config.ParallelStage {
					o.add(in.stageItem(stage), stage.Name, "")
				}
			}
		}
	case blockType == "plugin" && written == "":
		for _, name := range q.pluginNames() {
			o.add(completionItem{Label: name, Kind: nameItem}, name, "")
		}
	}
}

func (f *file) stageItem(stage *config.Stage) completionItem {
	return completionItem{
		Label: stage.Name, Kind: nameItem, Detail: string(stage.Kind), Documentation: f.describe("stage", stage.Name),
	}
}

func (q *query) pluginNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.server.Bundled, plugin.Names()))))
}

func (q *query) completeValue(o *offer, e *expression) {
	switch holder, isField := e.holder(); {
	case e.comment:
	case e.attribute.Rule.Type.Kind == config.TypeKind:
		completeType(o, e)
	case e.inText():
		q.completeText(o, e)
	case holder == "stage" && e.isRoot(holder): // A stage's kind says more than its long type, and needs no subflow.
		if _, readable := e.typeOf(holder); readable {
			for _, stage := range e.workflow.sketch().EveryStage() {
				o.add(e.workflow.stageItem(stage), stage.Name, "")
			}
		}
	case isField:
		o.addFields(e.fieldsOf(holder, func(string) bool { return true }), fieldItem, "")
	case e.atKey():
		o.addFields(e.expected().Type.Fields, fieldItem, "")
	default:
		rule := e.expected()
		for _, item := range q.choices(e, rule) {
			o.add(item, quote(item.Label), "")
		}
		if rule.Type.Kind == value.Bool {
			o.add(completionItem{Label: "true", Kind: valueItem}, "true", "")
			o.add(completionItem{Label: "false", Kind: valueItem}, "false", "")
		}
		if e.attribute.When == config.AsWritten {
			return
		}
		o.addFields(e.variables(), variableItem, "")
		for _, f := range config.Functions {
			o.add(completionItem{Label: f.Name, Kind: functionItem, Detail: usage(f), Documentation: f.Description},
				f.Name, f.Name+"($0)")
		}
	}
}

func usage(f config.Function) string { return f.Name + "(" + f.Parameters + ")" }

// quote writes a text as an HCL string.
func quote(text string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(strconv.Quote(text))
}

// completeText replaces all from the opening quote, since a choice may hold spaces.
func (q *query) completeText(o *offer, e *expression) {
	f := e.inner()
	if written := len(e.tokens) - f.start; f.kind != hclsyntax.TokenOQuote || written > 1 {
		return
	}
	written := len(e.text) - e.tokens[f.start-1].Range.End.Byte
	o.replaces = q.file.span(q.file.Span(e.word.Start.Byte-written, e.word.End.Byte))
	for _, item := range q.choices(e, e.expected()) {
		quoted := quote(item.Label)
		o.add(item, quoted[1:len(quoted)-1], "")
	}
}

func completeType(o *offer, e *expression) {
	if e.inText() || e.atKey() {
		return
	}
	kinds := value.Kinds
	if e.inner().inValue {
		kinds = append(slices.Clip(kinds), "optional")
	}
	for _, kind := range kinds {
		o.add(completionItem{Label: kind, Kind: keywordItem}, kind, "")
	}
}

// choices returns the strings that a rule allows, if they can be listed.
func (q *query) choices(e *expression, rule config.Rule) (items []completionItem) {
	if !rule.Type.IsText() {
		return nil
	}
	w := e.workflow.sketch()
	var names []string
	switch rule.Names {
	case config.AStage:
		for _, stage := range w.Stages {
			items = append(items, e.workflow.stageItem(stage))
		}
	case config.AService:
		names = w.Names("service")
	case config.AProfile:
		names = slices.Sorted(maps.Keys(w.Profiles))
	case config.ARuntime, config.AProducer:
		for _, name := range q.pluginNames() {
			name, isProducer := strings.CutPrefix(name, plugin.ProducerPrefix)
			if isProducer == (rule.Names == config.AProducer) {
				names = append(names, name)
			}
		}
	default:
	}
	for _, name := range slices.Concat(names, rule.Or, rule.Type.Values) {
		items = append(items, completionItem{Label: name, Kind: valueItem})
	}
	return items
}

package lsp

// These are the parts of the Language Server Protocol 3.17 that the server uses. The libraries that have all of its
// types would slow every start of flow, which starts itself for each keeper and plugin.

// A position counts lines and UTF-16 code units, both from zero.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type textEdit struct {
	Range   span   `json:"range"`
	NewText string `json:"newText"`
}

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type initializeParams struct {
	RootURI          string `json:"rootUri"`
	WorkspaceFolders []struct {
		URI string `json:"uri"`
	} `json:"workspaceFolders"`
	Capabilities struct {
		TextDocument struct {
			Completion struct {
				CompletionItem struct {
					SnippetSupport bool `json:"snippetSupport"`
				} `json:"completionItem"`
			} `json:"completion"`
		} `json:"textDocument"`
	} `json:"capabilities"`
}

// capabilities asks for the whole text at each change, since the whole is checked anyway.
const capabilities = `{
	"positionEncoding": "utf-16",
	"textDocumentSync": {"openClose": true, "change": 1, "save": true},
	"completionProvider": {"triggerCharacters": [".", "\""]},
	"hoverProvider": true,
	"definitionProvider": true,
	"referencesProvider": true,
	"renameProvider": {"prepareProvider": true},
	"documentFormattingProvider": true,
	"documentSymbolProvider": true
}`

// documentParams has the parameters of all the messages about a document, each of which sets only some.
type documentParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int    `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Text string `json:"text"`
	} `json:"contentChanges"`
	Position position `json:"position"`
	NewName  string   `json:"newName"`
	Context  struct {
		IncludeDeclaration bool `json:"includeDeclaration"`
	} `json:"context"`
}

type publishParams struct {
	URI         string       `json:"uri"`
	Version     int          `json:"version"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type diagnostic struct {
	Range    span      `json:"range"`
	Severity int       `json:"severity"`
	Source   string    `json:"source"`
	Message  string    `json:"message"`
	Related  []related `json:"relatedInformation,omitempty"`
}

const (
	errorSeverity       = 1
	informationSeverity = 3
)

type related struct {
	Location location `json:"location"`
	Message  string   `json:"message"`
}

type completionItem struct {
	Label         string   `json:"label"`
	Kind          itemKind `json:"kind"`
	Detail        string   `json:"detail,omitempty"`
	Documentation string   `json:"documentation,omitempty"`
	Format        int      `json:"insertTextFormat,omitempty"`
	TextEdit      textEdit `json:"textEdit"`
}

const snippetFormat = 2

type itemKind int

const (
	functionItem  itemKind = 3
	fieldItem     itemKind = 5
	variableItem  itemKind = 6
	blockItem     itemKind = 7
	attributeItem itemKind = 10
	keywordItem   itemKind = 14
	nameItem      itemKind = 18
	valueItem     itemKind = 20
)

type hover struct {
	Contents markup `json:"contents"`
	Range    span   `json:"range"`
}

type workspaceEdit struct {
	Changes map[string][]textEdit `json:"changes"`
}

type documentSymbol struct {
	Name           string           `json:"name"`
	Detail         string           `json:"detail,omitempty"`
	Kind           symbolKind       `json:"kind"`
	Range          span             `json:"range"`
	SelectionRange span             `json:"selectionRange"`
	Children       []documentSymbol `json:"children,omitempty"`
}

type symbolKind int

const (
	functionSymbol symbolKind = 12
	variableSymbol symbolKind = 13
	objectSymbol   symbolKind = 19
)

// These are the codes of errors that the protocol adds to those of JSON-RPC.
const (
	codeNotInitialized = -32002
	codeRequestFailed  = -32803
)

package config

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

// A Schema says what one type of block may hold. [FileSchema] leads to all of the language.
type Schema struct {
	Type        string
	Naming      Naming
	Description string
	Attributes  []Attribute
	AnyName     *Attribute // If it is set, the block takes attributes of any name, each like this one.
	Blocks      []*Schema
	Limits      []Limit

	// Only a kind of stage has these. Its decode moves what is particular to the kind into the Stage.
	Result    []Field
	CanBranch bool // It can be in a parallel block, or take a for_each.
	decode    func(*Body, *Stage)
}

// Naming says whether a block has a name, and what that may be.
type Naming int

// These are the ways in which a block is named.
const (
	Unnamed    Naming = iota // It has no name, and may be repeated.
	Single                   // It has no name, and is there once at most.
	Named                    // It has a name that its neighbours do not have.
	Identified               // It is Named, and the name must be fit for references and file names.
	ByPath                   // It is named by a stage's path, which may be repeated.
)

// An Attribute describes one attribute of a block.
type Attribute struct {
	Name        string
	When        Phase
	Rule        Rule
	Presence    Presence
	Description string
}

// A Phase is when an attribute is evaluated, which decides what it can read.
type Phase int

// Each phase can read all that the one before it can.
const (
	AsWritten Phase = iota // It is never evaluated.
	AtLoad                 // It can read path.
	AtLaunch               // It can read input and local.
	InRun                  // It can read data, stage, service and run.
	InStage                // It can read self.
)

// Presence says whether an attribute must have a value.
type Presence int

// These are the degrees to which a value is needed.
const (
	Optional Presence = iota // It may be left out, or be null.
	NotNull                  // It may be left out, but may not be null.
	Required                 // It must be given, and may not be null.
)

// A Rule says what an attribute's value must be, and where it goes.
type Rule struct {
	Type    value.Type
	Secret  bool                  // The value may hold a secret.
	Program bool                  // The value goes to a program, so it may name a pinned file.
	Shell   bool                  // The value is shell text.
	Check   func(cty.Value) error // It is called for a value that has the type and is not null.
	Names   Referent              // The value, or each of its items, is the name of such a thing.
	Or      []string              // These words may stand in place of a name.
}

// A Referent is a kind of thing that a value can name. It lets an editor offer, follow and change the names.
type Referent string

// These are the things that a value can name. Those that a reference can read are called as its root is.
const (
	AStage        Referent = "stage"
	AnInput       Referent = "input" // The names are the keys of an object, and the inputs are another workflow's.
	ADatum        Referent = "data"  // The names are the keys of an object.
	AService      Referent = "service"
	AProfile      Referent = "profile"
	AConversation Referent = "conversation" // Each agent stage has one that is called as the stage is.
	AWorkflowFile Referent = "workflow"
	ARuntime      Referent = "runtime"
	AProducer     Referent = "producer"
)

// Naming returns the rule for a value that names such things, or is one of the other words.
func (r Rule) Naming(things Referent, or ...string) Rule {
	r.Names, r.Or = things, or
	return r
}

// A Limit refuses some of a block's attributes, for the given reason, unless the block allows them.
type Limit struct {
	Attributes []string
	Allows     func(*Body) bool
	Reason     string
}

// A Field describes a value that expressions can read, such as one part of a stage's result.
type Field struct {
	Name        string
	Type        value.Type
	Description string
}

func typeOfFields(fields []Field) value.Type {
	t := value.Type{Kind: value.Object, Fields: make([]value.Field, len(fields))}
	for i, field := range fields {
		t.Fields[i] = value.Field{Name: field.Name, Type: field.Type, Description: field.Description}
	}
	return t
}

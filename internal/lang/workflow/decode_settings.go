package workflow

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// settings are the agent settings of a profile or a stage, as written.
type settings struct {
	runtime, access, model, effort *Expr
	instructions, skills, mcpScope *Expr

	env     []*Expr // a later one overrides an earlier one, variable by variable
	mcp     map[string]*mcpServer
	price   *price
	options map[string]*Expr
}

type mcpServer struct {
	run, env, url, headers *Expr
	at                     hcl.Range
}

type price struct {
	input, cachedInput, output *Expr
	at                         hcl.Range
}

// settings decodes them. On a stage, instructions and env may follow the run;
// the rest is fixed at launch, so that the runtime can be checked against it.
func (b *body) settings(instructionsAndEnv phase) *settings {
	text := rule{phase: atLaunch, want: textType}
	enum := func(values ...string) rule {
		return rule{phase: atLaunch, want: value.Type{Kind: value.Enum, Values: values}}
	}
	s := &settings{
		runtime:      b.expr("runtime", text),
		access:       b.expr("access", enum(string(sdk.Read), string(sdk.Write), string(sdk.Full))),
		model:        b.expr("model", text),
		effort:       b.expr("effort", text),
		instructions: b.expr("instructions", rule{phase: instructionsAndEnv, want: textType}),
		skills:       b.expr("skills", rule{phase: atLaunch, want: listType}),
		mcpScope:     b.expr("mcp_scope", enum(string(sdk.ProfileScope), string(sdk.MachineScope))),
		env:          []*Expr{b.expr("env", envRule(instructionsAndEnv))},
		mcp:          map[string]*mcpServer{},
	}
	for _, block := range b.identified("mcp") {
		s.mcp[block.Labels[0]] = b.open(block).mcpServer()
	}
	if block := b.single("price"); block != nil {
		s.price = block.price()
	}
	if block := b.single("options"); block != nil {
		s.options = block.all(rule{phase: atLaunch, program: true})
		block.finish()
	}
	return s
}

func (b *body) mcpServer() *mcpServer {
	defer b.finish()
	server := &mcpServer{
		run: b.expr("run", argvRule(atLaunch)),
		url: b.expr("url", rule{phase: atLaunch, want: textType}),
		at:  b.at,
	}
	if (server.run == nil) == (server.url == nil) {
		b.fail(b.at, "Invalid MCP server", "An MCP server has either run or url.")
	} else {
		cmp.Or(server.run, server.url).required = true
	}
	if server.url == nil {
		server.env = b.expr("env", envRule(atLaunch))
		b.refuse("goes with url, not with run", "headers")
	} else {
		server.headers = b.expr("headers", rule{phase: atLaunch, want: mapType, secret: true})
		b.refuse("goes with run, not with url", "env")
	}
	return server
}

func (b *body) price() *price {
	defer b.finish()
	dollars := func(required bool) rule {
		return rule{phase: atLaunch, want: numberType, required: required, check: func(v cty.Value) error {
			if n := v.AsBigFloat(); n.Sign() < 0 || n.IsInf() {
				return errors.New("expected US dollars per million tokens, zero or more")
			}
			return nil
		}}
	}
	return &price{
		input:       b.expr("input", dollars(true)),
		cachedInput: b.expr("cached_input", dollars(false)),
		output:      b.expr("output", dollars(true)),
		at:          b.at,
	}
}

// fixed returns the expressions that a runtime is checked against before the run.
func (s *settings) fixed() []*Expr {
	exprs := []*Expr{s.runtime, s.access, s.model, s.effort, s.skills, s.mcpScope}
	for _, server := range s.mcp {
		exprs = append(exprs, server.run, server.env, server.url, server.headers)
	}
	if s.price != nil {
		exprs = append(exprs, s.price.input, s.price.cachedInput, s.price.output)
	}
	return slices.AppendSeq(exprs, maps.Values(s.options))
}

// over returns a stage's settings laid over its profile's.
func (s *settings) over(profile *settings) *settings {
	if profile == nil {
		return s
	}
	return &settings{
		runtime:      cmp.Or(s.runtime, profile.runtime),
		access:       cmp.Or(s.access, profile.access),
		model:        cmp.Or(s.model, profile.model),
		effort:       cmp.Or(s.effort, profile.effort),
		instructions: cmp.Or(s.instructions, profile.instructions),
		skills:       cmp.Or(s.skills, profile.skills),
		mcpScope:     cmp.Or(s.mcpScope, profile.mcpScope),
		price:        cmp.Or(s.price, profile.price),
		env:          slices.Concat(profile.env, s.env),
		mcp:          merged(profile.mcp, s.mcp),
		options:      merged(profile.options, s.options),
	}
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

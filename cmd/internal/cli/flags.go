package cli

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/lang/eval"
)

// LaunchFlags are those of every command that sets a run going.
type LaunchFlags struct {
	set        *pflag.FlagSet
	maxCostUSD string
	maxTokens  string
	labels     []string
}

// AddLaunchFlags adds --max-cost-usd, --max-tokens and --label.
func AddLaunchFlags(cmd *cobra.Command) *LaunchFlags {
	f := &LaunchFlags{set: cmd.Flags()}
	f.set.StringVar(&f.maxCostUSD, "max-cost-usd", "", "stop the agents once the run has cost this many `DOLLARS`")
	f.set.StringVar(&f.maxTokens, "max-tokens", "", "stop the agents once the run has used this many `TOKENS`")
	f.set.StringArrayVar(&f.labels, "label", nil, "record `NAME=VALUE` with the run")
	return f
}

// Options returns the budget and the labels.
func (f *LaunchFlags) Options() (options host.Options, err error) {
	if f.set.Changed("max-cost-usd") {
		amount, err := strconv.ParseFloat(f.maxCostUSD, 64)
		if err != nil {
			return options, fmt.Errorf("--max-cost-usd takes a plain number such as 2.50, not %q", f.maxCostUSD)
		}
		options.MaxCostUSD = &amount
	}
	if f.set.Changed("max-tokens") {
		count, err := strconv.ParseInt(f.maxTokens, 10, 64)
		if err != nil {
			return options, fmt.Errorf("--max-tokens takes a whole number such as 2000000, not %q", f.maxTokens)
		}
		options.MaxTokens = &count
	}
	options.Labels, err = ParsePairs("--label", f.labels)
	return options, err
}

// AddNotifyFlag adds --notify.
func AddNotifyFlag(cmd *cobra.Command, command *string) {
	cmd.Flags().StringVar(command, "notify", "",
		"run this shell `COMMAND` when a run waits, pauses for long or ends (default $FLOW_NOTIFY)")
}

// InputFlags give a workflow's inputs.
type InputFlags struct{ pairs, files []string }

// AddInputFlags adds --input and --input-file.
func AddInputFlags(cmd *cobra.Command) *InputFlags {
	f, flags := &InputFlags{}, cmd.Flags()
	flags.StringArrayVar(&f.pairs, "input", nil, "give an input as `NAME=VALUE`; @FILE reads a file, and @@ is a plain @")
	flags.StringArrayVar(&f.files, "input-file", nil, "read inputs from a JSON or HCL `FILE`; --input overrides it")
	_ = cmd.MarkFlagFilename("input-file", "json", "hcl") // it fails only for a flag that does not exist
	return f
}

// Read returns the inputs by name.
func (f *InputFlags) Read() (map[string]eval.Given, error) {
	input := map[string]eval.Given{}
	for _, path := range f.files {
		given, err := eval.ReadInputFile(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(input, given)
	}
	given, err := ParseValues("--input", f.pairs)
	maps.Copy(input, given)
	return input, err
}

// ParseValues reads NAME=VALUE pairs whose values may be @FILE.
func ParseValues(flag string, pairs []string) (map[string]eval.Given, error) {
	texts, err := ParsePairs(flag, pairs)
	values := map[string]eval.Given{}
	for name, text := range texts {
		if rest, at := strings.CutPrefix(text, "@"); at && !strings.HasPrefix(rest, "@") {
			values[name] = eval.FromFile(rest)
		} else {
			values[name] = eval.FromText(rest)
		}
	}
	return values, err
}

// ParsePairs reads NAME=VALUE pairs.
func ParsePairs(flag string, pairs []string) (map[string]string, error) {
	texts := map[string]string{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %.60q", flag, pair)
		}
		texts[name] = text
	}
	return texts, nil
}

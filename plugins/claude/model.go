package claude

import (
	"fmt"
	"slices"
	"strings"
)

// The plugin checks these, because the CLI only warns about an effort that it does not know.
var efforts = []string{"low", "medium", "high", "xhigh", "max"}

// checkApplied refuses a model or an effort that the CLI has put in place of the one asked for.
func (p profile) checkApplied(applied appliedSettings) error {
	switch {
	case !p.modelResolvesTo(applied.Model):
		return fmt.Errorf("claude would use the model %s in place of %s", applied.Model, p.Model)
	case p.Effort == "" || p.Effort == applied.Effort:
		return nil
	case applied.Effort == "":
		return fmt.Errorf("the model %s takes no effort", applied.Model)
	default:
		return fmt.Errorf("claude would run %s with the effort %s in place of %s", applied.Model, applied.Effort, p.Effort)
	}
}

func (p profile) modelResolvesTo(model string) bool {
	switch asked := bareModel(p.Model); asked {
	case "", "default", "best", "opusplan":
		return true
	case "fable", "opus", "sonnet", "haiku":
		// A person may point an alias at any model, such as a gateway's own.
		repointed := p.Getenv("ANTHROPIC_DEFAULT_"+strings.ToUpper(asked)+"_MODEL") != ""
		return repointed || !strings.Contains(model, "claude-") || sameModel(asked, model)
	default:
		return sameModel(asked, model)
	}
}

// sameModel allows for the prefixes and dates that providers add to a name.
func sameModel(a, b string) bool {
	a, b = bareModel(a), bareModel(b)
	return strings.Contains(a, b) || strings.Contains(b, a)
}

// bareModel drops the suffix that asks for a longer context.
func bareModel(name string) string { return strings.TrimSuffix(strings.ToLower(name), "[1m]") }

// priced reports whether the CLI knows a model's price. It has a name for each such model, however a
// provider spells the id. It lists any other by its id, and would charge for it as for the default one.
func priced(model string, offered []offeredModel) bool {
	model = bareModel(model)
	return slices.ContainsFunc(offered, func(m offeredModel) bool {
		switch {
		case bareModel(m.ResolvedModel) != model:
			return false
		case m.Value == "default": // this entry names its model only in the description
			return !strings.Contains(strings.ToLower(m.Description), "currently "+model)
		default:
			return m.DisplayName != "" && bareModel(m.DisplayName) != model
		}
	})
}

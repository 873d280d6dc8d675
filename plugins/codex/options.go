package codex

import (
	"github.com/flow/flow/sdk"
)

var declaredOptions = []sdk.Option{
	{
		Name:        "network",
		Type:        "bool",
		Description: `Whether commands may use the network with access "write". By default, as Codex is configured.`,
	},
	{
		Name:        "writable",
		Type:        "list(string)",
		Description: `More folders that access "write" may change. A relative one starts at the workflow's folder.`,
	},
}

// options holds declaredOptions.
type options struct {
	Network  *bool    `json:"network"`
	Writable []string `json:"writable"`
}

// A profile is settings with their options decoded.
type profile struct {
	sdk.Settings
	options
}

// newProfile refuses what can be seen to be impossible without running the CLI.
func newProfile(settings sdk.Settings) (profile, error) {
	p := profile{Settings: settings}
	if err := sdk.DecodeOptions(settings.Options, &p.options); err != nil {
		return p, err
	}
	for i, dir := range p.options.Writable {
		p.options.Writable[i] = p.Path(dir)
	}
	return p, p.checkAccess()
}

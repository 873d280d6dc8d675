package claude

// The classes of tools, for the test that each of the CLI's is in one.
var (
	UnattendedTools = unattendedTools
	UnfitTools      = unfitTools
)

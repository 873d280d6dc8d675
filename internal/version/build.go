package version

import (
	"regexp"
	"runtime/debug"
)

// Build is [Flow] for the release, and adds where any other build of flow has come from.
func Build() string {
	var stamp string
	if info, ok := debug.ReadBuildInfo(); ok {
		stamp = info.Main.Version
	}
	return describe(stamp)
}

// describe reads the version that Go stamps on the main module: a tag, or else a pseudo-version, which ends in the
// commit. Either has "+dirty" after it if files had changed.
func describe(stamp string) string {
	switch stamp {
	case "v" + Flow:
		return Flow
	case "", "(devel)":
		return Flow + " (development build)"
	}
	source := regexp.MustCompile(`^v.*\d{14}-`).ReplaceAllString(stamp, "commit ")
	return Flow + " (development build, " + source + ")"
}

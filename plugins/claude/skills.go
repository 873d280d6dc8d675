package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// skillsPlugin is the Claude Code plugin that carries a profile's skills, which
// the agent therefore knows as flow:FOLDER.
const skillsPlugin = "flow"

// skillName is the name of the folder, in the characters that the CLI keeps.
func skillName(folder string) string {
	return regexp.MustCompile(`[^\w-]`).ReplaceAllString(filepath.Base(folder), "-")
}

func checkSkills(folders []string) error {
	seen := map[string]string{}
	for _, folder := range folders {
		text, err := os.ReadFile(filepath.Join(folder, "SKILL.md"))
		if err != nil {
			return fmt.Errorf("the skill folder %s has no SKILL.md: %w", folder, err)
		}
		if !regexp.MustCompile(`(?m)^description:`).Match(text) {
			return fmt.Errorf("the skill %s has no description in its front matter", folder)
		}
		name := skillName(folder)
		if other, ok := seen[name]; ok {
			return fmt.Errorf("the skills %s and %s have the same name", other, folder)
		}
		seen[name] = folder
	}
	return nil
}

func (in *invocation) addSkills(folders []string) {
	if len(folders) == 0 {
		return
	}
	in.file("plugin/.claude-plugin/plugin.json", []byte(`{"name": "`+skillsPlugin+`"}`))
	plugin := filepath.Join(in.dir, "plugin")
	for _, folder := range folders {
		in.err = errors.Join(in.err, os.CopyFS(filepath.Join(plugin, "skills", skillName(folder)), os.DirFS(folder)))
	}
	in.flag("--plugin-dir", plugin)
}

// checkSkillsLoaded is needed because the CLI goes on without a skill that it cannot read.
func checkSkillsLoaded(folders, loaded []string) error {
	for _, folder := range folders {
		if slices.Contains(loaded, skillsPlugin+":"+skillName(folder)) {
			continue
		}
		// The CLI lists only the skills that a person may invoke.
		text, _ := os.ReadFile(filepath.Join(folder, "SKILL.md"))
		if !regexp.MustCompile(`(?m)^user-invocable:\s*"?false`).Match(text) {
			return fmt.Errorf("claude did not load the skill %s", folder)
		}
	}
	return nil
}

package codex

import (
	"context"
	"path/filepath"
)

// loadSkills offers skill folders to this process alone, and returns the skills' names.
// By itself the CLI would go on without one that it cannot read.
func (s *server) loadSkills(ctx context.Context, folders []string) ([]string, error) {
	if len(folders) == 0 {
		return nil, nil
	}
	if err := s.Call(ctx, "skills/extraRoots/set", object{"extraRoots": folders}, nil); err != nil {
		return nil, err
	}
	var list struct{ Data []skillList }
	if err := s.Call(ctx, "skills/list", object{}, &list); err != nil {
		return nil, err
	}
	var found skillList
	if len(list.Data) > 0 { // there is one for each directory asked about
		found = list.Data[0]
	}
	var names []string
	for _, folder := range folders {
		name, err := found.nameOf(folder)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

type skillList struct {
	Skills []struct {
		Name, Path string
		Enabled    bool
	}
	Errors []struct{ Path, Message string }
}

func (l skillList) nameOf(folder string) (string, error) {
	file, err := filepath.EvalSymlinks(filepath.Join(folder, "SKILL.md"))
	if err != nil {
		return "", badSetting("the skill folder %s has no SKILL.md", folder)
	}
	for _, skill := range l.Skills {
		if skill.Path == file && skill.Enabled {
			return skill.Name, nil
		}
	}
	for _, problem := range l.Errors {
		if problem.Path == file {
			return "", badSetting("codex cannot load the skill %s: %s", folder, problem.Message)
		}
	}
	return "", badSetting("codex did not load the skill %s, or its configuration turns it off", folder)
}

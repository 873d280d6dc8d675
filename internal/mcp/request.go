package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/sdk"
)

// Request returns what a publisher is to be asked for a look, unless the look reaches beyond the limits.
func (p *Previews) Request(look Look) (publish.Request, error) {
	project, err := p.project(look.Project)
	if err != nil {
		return publish.Request{}, err
	}
	offer, err := p.choose(look.Producer, project)
	if err != nil {
		return publish.Request{}, err
	}
	r := publish.Request{
		Project: project, Dir: p.Limits.Folders[0], Producer: offer.Name, Recipe: look.Recipe,
		RootDir: p.RootDir, Limits: &p.Limits, Timeout: publish.DefaultTimeout,
		Command: strings.TrimSuffix("the tool preview: "+look.Note, ": "),
	}
	if r.OptionsDir = r.Dir; sdk.Scheme(project) == "" {
		r.OptionsDir = filepath.Dir(project)
	}
	r.Options, err = p.options(look, offer, r.OptionsDir)
	return r, err
}

// project returns a URL as it is, and a file by its real path.
func (p *Previews) project(given string) (string, error) {
	switch {
	case given == "":
		return "", errors.New("name the file or the URL to show")
	case sdk.Scheme(given) == "":
		return p.Limits.Locate(p.Limits.Folders[0], given)
	case len(p.Limits.Hosts) == 0:
		return "", errors.New("this stage has no service whose URL could be shown; name a file in the work")
	}
	if u, err := url.Parse(given); err != nil || !p.Limits.Hosts.Include(u) {
		return "", fmt.Errorf("a URL must be on one of these hosts: %s", strings.Join(p.Limits.Hosts, ", "))
	}
	return given, nil
}

func (p *Previews) choose(name, project string) (publish.Offer, error) {
	var offers []string
	for _, offer := range p.Offers {
		if name == offer.Name || name == "" && offer.Claims(project) {
			return offer, nil
		}
		offers = append(offers, offer.String())
	}
	problem := "no producer here takes that kind of project"
	if name != "" {
		problem = fmt.Sprintf("there is no producer %q here", name)
	}
	return publish.Offer{}, fmt.Errorf("%s; %s", problem, strings.Join(offers, ", and "))
}

// options returns a look's options as they would be typed. Nothing says which of a
// producer's strings are paths, so each must keep to the limits as if it were one.
func (p *Previews) options(look Look, offer publish.Offer, dir string) (map[string]string, error) {
	if len(look.Options) == 0 {
		return nil, nil //nolint:nilnil // With nil, a diff takes the options of its other side.
	}
	options := map[string]string{}
	for name, given := range look.Options {
		text, isString := event.Value{JSON: given}.Text()
		if string(given) == "null" {
			continue
		} else if !isString {
			text = string(given)
		}
		options[name] = text
		i := slices.IndexFunc(offer.Options, func(option sdk.Option) bool { return option.Name == name })
		switch {
		case i < 0: // The publisher refuses it, and suggests another.
		case jsonTypeOf(offer.Options[i]) == "":
			return nil, fmt.Errorf("the option %s is not for agents to set; leave it out", name)
		case offer.Options[i].Type != "string":
		case sdk.Scheme(text) != "" || strings.HasPrefix(text, "~"):
			return nil, fmt.Errorf("the option %s may be no URL, and may not start with ~", name)
		default:
			if _, err := p.Limits.Locate(dir, text); err != nil {
				return nil, fmt.Errorf("the option %s: %w", name, err)
			}
		}
	}
	return options, nil
}

// jsonTypeOf is empty for an option that holds several values, since those are not checked.
func jsonTypeOf(option sdk.Option) string {
	switch {
	case option.Type == "string", strings.HasPrefix(option.Type, "enum("):
		return "string"
	case option.Type == "number":
		return "number"
	case option.Type == "bool":
		return "boolean"
	}
	return ""
}

// baseline returns the other side of a comparison. A bundle must be one of
// this server's, since one in the work could name any files and options.
func (p *Previews) baseline(c comparison) (string, error) {
	own := publish.NewLimits([]string{p.RootDir}, nil)
	if bundle, err := own.Locate(p.Limits.Folders[0], c.Against); err == nil && sdk.Scheme(c.Against) == "" {
		return bundle, nil
	}
	c.Project = c.Against
	other, err := p.Request(c.Look)
	if err != nil {
		return "", err
	}
	if _, _, err := preview.Resolve(other.Project); err == nil {
		return "", errors.New("that bundle or session is not from the tool preview; name one that is, or a project")
	}
	return other.Project, nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/preview/publish"
)

// A previewer is what the subcommands of flow preview share.
type previewer struct {
	*app
	request publish.Request
	options []string
}

func (a *app) previewCommand() *cobra.Command {
	p := &previewer{app: a}
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Render a project with its real tool, and publish the pictures",
		Long: "Render a project with its real tool, and publish the pictures as a bundle.\n\n" +
			"Publish with flow preview; read what is published with flow previews.",
		Example: "  flow preview capture --project scene.blend\n" +
			"  flow preview capture --project http://localhost:3000/ --recipe responsive\n" +
			"  flow preview live start --project scene.blend\n" +
			"  flow previews open .cli-anything/previews/blender/live/scene-*",
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&p.request.Project, "project", "", "the `FILE` or URL to preview")
	flags.StringVar(&p.request.Producer, "producer", "", "use the producer `NAME` (default by the extension or scheme)")
	flags.StringVar(&p.request.Recipe, "recipe", "", "render the recipe `NAME` (default the producer's first)")
	flags.StringArrayVar(&p.options, "option", nil, "give the producer an option as `NAME=VALUE`")
	flags.StringVar(&p.request.RootDir, "root-dir", "",
		"publish in `DIR` (default .cli-anything/previews beside the file, or here for a URL)")
	cmd.AddCommand(p.recipesCommand(), p.captureCommand(), p.latestCommand(), p.diffCommand(), p.liveCommand())
	return group(cmd)
}

// subcommand makes one whose publisher starts no producer until it has to render.
func (p *previewer) subcommand(
	use, short string, do func(context.Context, *publish.Publisher, publish.Request) error,
) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) (err error) {
		request := p.request
		request.Command = flowCommand(os.Args[1:]...)
		if len(p.options) > 0 {
			if request.Options, err = cli.ParsePairs("--option", p.options); err != nil {
				return err
			}
		}
		publisher, err := newPublisher()
		if err != nil {
			return err
		}
		defer publisher.Close()
		err = do(cli.UntilSignal(), publisher, request)

		if errors.Is(err, launch.ErrSandboxed) {
			return fmt.Errorf("%w\n%s", launch.ErrSandboxed, remedyInSandbox())
		}
		_, failed := errors.AsType[*publish.RenderError](err)
		if _, interrupted := errors.AsType[host.Interrupt](err); failed && !interrupted {
			p.out.Refusal(err)
			return cli.Failed
		}
		return err
	}}
}

// remedyInSandbox tells an agent how to have a preview rendered outside its sandbox.
func remedyInSandbox() string {
	if authority.IsAgent() {
		return "call your tool named preview instead; if you have none, say in your answer that the workflow " +
			`must give it to this stage, as with previews = ["blender", "web"]`
	}
	return "call the MCP tool named preview instead; if you have none, ask the user to add the MCP server " +
		`"flow mcp" to this agent, or to run this command outside the sandbox`
}

func newPublisher() (*publish.Publisher, error) {
	self, err := executable()
	return publish.New(publish.Config{Executable: self, Bundled: bundledNames()}), err
}

// rendering adds the flags of a subcommand that may render.
func (p *previewer) rendering(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&p.request.Force, "force", false, "render even if the cache has the picture")
	cmd.Flags().DurationVar(&p.request.Timeout, "timeout", publish.DefaultTimeout,
		"give up on a render after this long, including the time to start its producer")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if p.request.Timeout <= 0 {
			return errors.New("--timeout must be more than zero, such as 30s or 10m")
		}
		return nil
	}
	return cmd
}

func (p *previewer) recipesCommand() *cobra.Command {
	return p.subcommand("recipes", "List the preview recipes and their options",
		func(ctx context.Context, publisher *publish.Publisher, r publish.Request) error {
			recipes, err := publisher.Recipes(ctx, r.Producer, r.Project)
			if len(recipes) == 0 && err != nil {
				return err
			}
			printErr := p.out.Recipes(recipes)
			if err != nil {
				p.out.Problem(err)
				return cmp.Or(printErr, error(cli.Failed))
			}
			return printErr
		})
}

func (p *previewer) captureCommand() *cobra.Command {
	return p.rendering(p.subcommand("capture", "Publish a preview of the project as it is now",
		func(ctx context.Context, publisher *publish.Publisher, r publish.Request) error {
			captured, err := publisher.Capture(ctx, r)
			if err != nil {
				return err
			}
			return p.out.Published(captured.Bundle, view.Extras{Cached: &captured.Cached}, openCommand(captured.Dir))
		}))
}

func (p *previewer) latestCommand() *cobra.Command {
	return p.subcommand("latest", "Show the project's last preview, without rendering",
		func(_ context.Context, _ *publish.Publisher, r publish.Request) error {
			bundle, err := publish.Latest(r)
			if err != nil {
				return instead(err, "latest", "capture")
			}
			return p.out.Published(bundle, view.Extras{}, openCommand(bundle.Dir))
		})
}

func (p *previewer) diffCommand() *cobra.Command {
	var against string
	cmd := p.subcommand("diff", "Publish how the project differs from another file, a bundle or a session",
		func(ctx context.Context, publisher *publish.Publisher, r publish.Request) error {
			if against == "" {
				return errors.New("say what to compare with: --against FILE, URL, BUNDLE or SESSION")
			}
			bundle, changes, err := publisher.Diff(ctx, r, against)
			if err != nil {
				return err
			}
			return p.out.Published(bundle, view.Extras{Changes: &changes}, openCommand(bundle.Dir))
		})
	cmd.Flags().StringVar(&against, "against", "", "compare with this `FILE`, URL, bundle or session")
	return p.rendering(cmd)
}

func openCommand(dir string) string { return flowCommand("previews", "open", dir) }

// instead suggests, for something that is not there yet, the running command with one word changed.
func instead(err error, word, other string) error {
	args := slices.Clone(os.Args[1:])
	if i := slices.Index(args, word); i >= 0 && errors.Is(err, publish.ErrNotFound) {
		args[i] = other
		return withCommands(err, flowCommand(args...))
	}
	return err
}

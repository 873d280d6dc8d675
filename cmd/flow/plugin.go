package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/plugin/manage"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/sdk/conformance"
)

func (a *app) pluginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plugin", Short: "Write, check, install and list plugins"}
	cmd.AddCommand(a.pluginNew(), a.pluginCheck(), a.pluginInstall(), a.pluginList(), a.pluginRemove())
	return group(cmd)
}

// managing gives a command the user's plugins, and a context that a signal ends.
func managing(do func(context.Context, manage.Manager, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		self, err := executable()
		if err != nil {
			return err
		}
		return do(cli.UntilSignal(), manage.Manager{Executable: self, Bundled: bundledNames()}, args)
	}
}

func (a *app) pluginNew() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a small working plugin, with its test, into flow-plugin-[preview-]NAME",
		Args:  cli.OneArgument("the plugin's name"),
	}
	kind := cmd.Flags().String("kind", "runtime",
		"the kind of plugin: runtime (runs an agent) or producer (makes previews)")
	sdkDir := cmd.Flags().String("sdk", "", "build against your clone of flow in `DIR`")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		made, err := manage.New(".", args[0], *kind, *sdkDir)
		if err != nil {
			return err
		}
		advice, next := "try it:", []string{shell.Join("cd", made.Dir)}
		if *sdkDir == "" {
			advice = "flow's Go module is not published, so put the path of your clone of flow in place of /PATH/TO/FLOW:"
			next = append(next, "go mod edit -replace "+manage.Module+"=/PATH/TO/FLOW", "go mod tidy")
		}
		install := flowCommand("plugin", "install", "./"+made.Dir)
		a.out.Note("wrote the "+made.Kind+" "+made.Name+"; "+advice, append(next, "go test", "go build", install)...)
		if a.out.JSON {
			return view.Document(a.out, made)
		}
		return nil
	}
	return cmd
}

func (a *app) pluginCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check BINARY-OR-NAME",
		Short: "Test that a plugin follows the plugin protocol",
		Long: "Test that a plugin follows the plugin protocol. The rules that would call a model, which\n" +
			"may cost money, are skipped without --live. It exits 1 if a rule fails.",
		Args: cli.OneArgument("a plugin's binary or name"),
	}
	live := cmd.Flags().Bool("live", false, "also make about ten real calls to the plugin's model")
	given := cmd.Flags().String("options", "{}", "give the plugin these options, as a `JSON` object")
	cmd.RunE = managing(func(ctx context.Context, m manage.Manager, args []string) error {
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(*given), &object) != nil || object == nil {
			return errors.New(`--options takes a JSON object, such as '{"run": ["my-agent"]}'`)
		}
		argv, err := pluginArgv(m, args[0])
		if err != nil {
			return err
		}
		options := conformance.Options{Live: *live, Options: []byte(*given), CheckType: func(text string) error {
			_, err := value.ParseType(text)
			return err
		}}
		var results []conformance.Result
		err = conformance.Check(ctx, argv, options, func(result conformance.Result) {
			results = append(results, result)
			a.out.Rule(result)
		})
		if err = cmp.Or(err, a.out.Rules(results)); err != nil {
			return err
		}
		if slices.ContainsFunc(results, func(r conformance.Result) bool { return r.Outcome == conformance.Failed }) {
			return cli.Failed
		}
		return nil
	})
	return cmd
}

// pluginArgv takes a plain word for a name, so that checking "claude" never runs a file of the project's.
func pluginArgv(m manage.Manager, word string) ([]string, error) {
	if !strings.Contains(word, "/") && !strings.HasPrefix(word, "flow-plugin-") {
		return m.Argv(word)
	}
	if info, err := os.Stat(word); err != nil || info.IsDir() {
		return nil, fmt.Errorf("%s is not a file; build the plugin, and name its binary", word)
	}
	path, err := filepath.Abs(word)
	return []string{path}, err
}

func (a *app) pluginInstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install SOURCE",
		Short: "Install a plugin from a binary, an archive, a URL or a Go package",
		Example: "  flow plugin install ./flow-plugin-mine\n" +
			"  flow plugin install https://example.com/flow-plugin-mine.tar.gz --sha256 9f86d0...\n" +
			"  flow plugin install example.com/flow-plugin-mine@v1.2.0",
		Args: cli.OneArgument("where the plugin is"),
	}
	sum := cmd.Flags().String("sha256", "", "refuse the file unless it has this `CHECKSUM`; a URL needs one")
	cmd.RunE = managing(func(ctx context.Context, m manage.Manager, args []string) error {
		entry, err := m.Install(ctx, args[0], *sum)
		if err != nil {
			return err
		}
		return a.out.Installed(entry)
	})
	return cmd
}

func (a *app) pluginList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List every plugin, and where it came from",
		Args:  cobra.NoArgs,
		RunE: managing(func(ctx context.Context, m manage.Manager, _ []string) error {
			return a.out.Plugins(m.List(ctx))
		}),
	}
}

func (a *app) pluginRemove() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME[@VERSION]",
		Short: "Remove an installed plugin, or one version of it",
		Args:  cli.OneArgument("the plugin's name"),
		RunE: managing(func(ctx context.Context, m manage.Manager, args []string) error {
			versions, err := m.Remove(ctx, args[0])
			if err != nil {
				return err
			}
			name, _, _ := strings.Cut(args[0], "@")
			return a.out.Removed(name, versions)
		}),
	}
}

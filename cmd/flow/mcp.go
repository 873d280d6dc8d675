package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/mcp"
	"github.com/flow/flow/internal/notify"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/internal/proc/keeper"
	"github.com/flow/flow/internal/xdg"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Give your own agent previews and runs, as an MCP server",
		Long: "Serve the Model Context Protocol on stdin and stdout, for an agent that you work with.\n" +
			"Its tools render and compare previews, and start, list and show runs. None of them answers a gate.",
		Example: "  claude mcp add flow -- flow mcp\n  codex mcp add flow -- flow mcp",
		Args:    cobra.NoArgs,
	}
	dir := cmd.Flags().String("dir", ".", "work in `DIR`, and preview no file outside it")
	hosts := cmd.Flags().StringArray("allow-host", nil, "let previews reach `HOST` or HOST:PORT, as well as this machine")
	_ = cmd.MarkFlagDirname("dir") // it fails only for a flag that does not exist
	cmd.RunE = func(*cobra.Command, []string) error { return a.serveMCP(*dir, *hosts) }
	// A run's agent gets the machine's MCP servers, and this one would work for it outside its sandbox.
	return cli.ForPeople(cmd)
}

func (a *app) serveMCP(dir string, hosts []string) error {
	if keeper.AncestorHas(authority.Variable) { // Codex starts its servers without its own variables.
		return errors.New("only a person may use flow mcp, and it was started by an agent of a run; " +
			"give that agent the setting previews instead")
	}
	previews, err := previewsIn(dir, hosts)
	if err != nil {
		return err
	}
	self, err := executable()
	if err != nil {
		return err
	}
	runs := mcp.Runs{Executable: self, Limits: &previews.Limits, Env: []string{notify.Variable + "=" + a.notify}}
	if a.runsDir != "" {
		if runs.RunsDir, err = filepath.Abs(a.runsDir); err != nil {
			return err
		}
	}
	if previews.Publisher, err = newPublisher(); err != nil {
		return err
	}
	defer previews.Publisher.Close()
	ctx := cli.UntilSignal()
	if previews.Offers, err = previews.Publisher.Offers(ctx); err != nil {
		a.out.Problem(err) // The other producers, and the runs, are still of use.
	}
	server := mcp.Server{
		Instructions: "Use preview to see a scene or a page after each change, since flow preview cannot run in a sandbox. " +
			"Only the user can answer a run's question: tell them what it asks, and the commands that show_run gives.",
		Tools: append([]mcp.Tool{previews.Tool(previews.Capture), previews.DiffTool()}, runs.Tools()...),
	}
	return server.Serve(ctx, os.Stdin, os.Stdout)
}

// previewsIn keeps the bundles away from dir, where the agent could leave a link to have them written elsewhere.
func previewsIn(dir string, hosts []string) (*mcp.Previews, error) {
	dir, dirErr := filepath.Abs(dir)
	state, stateErr := xdg.StateHome()
	if err := cmp.Or(dirErr, stateErr); err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no directory %s; name your project's with --dir", dir)
	}
	for _, host := range hosts {
		if u, err := url.Parse("//" + host); err != nil || u.Host != host || host == "" || strings.ContainsAny(host, "*;,<") {
			return nil, fmt.Errorf("--allow-host takes a host such as fonts.example.com or dev.example.com:8080, not %q", host)
		}
	}
	limits := publish.NewLimits([]string{dir}, append(mcp.Loopback(), hosts...))
	sum := sha256.Sum256([]byte(limits.Folders[0]))
	root := filepath.Join(state, "flow", "previews", fmt.Sprintf("%x", sum[:8]))
	return &mcp.Previews{Limits: limits, RootDir: root}, os.MkdirAll(root, 0o700)
}

// relay is the MCP server that a run gives to an agent's CLI.
func relay(socket string) cli.Exit {
	if err := mcp.Relay(socket, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "flow:", err)
		return cli.Failed
	}
	return cli.OK
}

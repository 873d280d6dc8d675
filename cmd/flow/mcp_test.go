package main

import (
	"bytes"
	"encoding/json"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flow/flow/internal/testing/blendertest"
	"github.com/flow/flow/internal/testing/flowtest"
)

// TestLooks has each CLI use the tool preview on a real scene.
func TestLooks(t *testing.T) {
	blendertest.Require(t)
	t.Parallel()
	for _, runtime := range agentCLIs {
		t.Run(runtime, func(t *testing.T) { runScripts(t, "testdata/looks", runtime) })
	}
}

// An mcpClient is the official SDK's, with a flow mcp of its own.
type mcpClient struct {
	*mcp.ClientSession
	t   *testing.T
	dir string
	env []string
}

func connectMCP(t *testing.T) *mcpClient {
	t.Parallel()
	c := &mcpClient{t: t, dir: filepath.Join(t.TempDir(), "work")}
	c.env = []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin", "FLOW_PLUGIN_PATH=" + flowtest.Bin()}
	c.write("a.swatch", "ff0000")
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	var err error
	if c.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: c.flow("mcp")}, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func (c *mcpClient) flow(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(flowtest.Bin(), "flow"), args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

func (c *mcpClient) write(name, content string) {
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		c.t.Fatal(err)
	} else if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

// call returns a result's text, which starts with "error: " if the tool has failed, and its pictures.
func (c *mcpClient) call(tool, arguments string) (text string, pictures [][]byte) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Fatal(err)
	}
	if result.IsError {
		text = "error: "
	}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			text += content.Text + "\n"
		case *mcp.ImageContent:
			pictures = append(pictures, content.Data)
		}
	}
	return text, pictures
}

// expect returns the last group of a pattern that the result must match.
func (c *mcpClient) expect(tool, arguments, pattern string) string {
	c.t.Helper()
	text, _ := c.call(tool, arguments)
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		c.t.Fatalf("%s %s does not match %s:\n%s", tool, arguments, pattern, text)
	}
	return match[len(match)-1]
}

func TestMCPRendersAndCompares(t *testing.T) {
	c := connectMCP(t)
	listed, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	if want := []string{"preview", "preview_diff", "start_run", "list_runs", "show_run"}; !slices.Equal(names, want) {
		t.Errorf("the tools are %q", names)
	}

	before := c.expect("preview", `{"project": "a.swatch"}`, `Bundle: (.*)`)
	c.write("a.swatch", "0000ff")
	text, pictures := c.call("preview", `{"project": "a.swatch", "options": {"size": 3}}`)
	if len(pictures) != 1 {
		t.Fatalf("%d pictures came with %s", len(pictures), text)
	}
	picture, err := png.Decode(bytes.NewReader(pictures[0]))
	if err != nil {
		t.Fatal(err)
	}
	if _, _, blue, _ := picture.At(1, 1).RGBA(); blue != 0xffff || picture.Bounds().Dx() != 3 {
		t.Errorf("the picture is %v, in %v", picture.Bounds(), picture.At(1, 1))
	}
	text, pictures = c.call("preview_diff", `{"project": "a.swatch", "against": "`+before+`"}`)
	if len(pictures) != 3 || !regexp.MustCompile(`ff0000.*0000ff`).MatchString(text) {
		t.Errorf("%d pictures came with %s", len(pictures), text)
	}

	c.write("a.swatch", "mauve")
	text, pictures = c.call("preview", `{"project": "a.swatch"}`)
	if pictures != nil || !strings.HasPrefix(text, "error: ") {
		t.Errorf("a broken project has %d pictures, and %s", len(pictures), text)
	}
	c.write("../b.swatch", "00ff00")
	c.expect("preview", `{"project": "../b.swatch"}`, `^error: .*leads outside the work`)
	c.expect("preview_diff", `{"project": "a.swatch", "against": "../b.swatch"}`, `^error: .*leads outside the work`)
	if err := os.CopyFS(filepath.Join(c.dir, "copy"), os.DirFS(before)); err != nil {
		t.Fatal(err)
	}
	c.expect("preview_diff", `{"project": "a.swatch", "producer": "swatch", "against": "copy"}`,
		`^error: .*not from the tool`)
	if _, err := os.Stat(filepath.Join(c.dir, ".cli-anything")); err == nil {
		t.Error("the bundles are where the agent can put a link")
	}
}

func TestMCPStartsARunThatOutlivesItAndWaitsForAPerson(t *testing.T) {
	c := connectMCP(t)
	c.write("slow.hcl", `
		workflow "slow" {}
		input "word" {}
		code "wait" { script = "until test -e go; do sleep 0.05; done" }
		gate "person" { ask = "Ship ${input.word}?" }
	`)
	t.Cleanup(func() { c.write("go", "") })
	c.expect("start_run", `{"workflow": "slow.hcl"}`, `(?s)^error: .*word`)
	c.expect("start_run", `{"workflow": "../slow.hcl"}`, `^error: .*leads outside the work`)
	id := c.expect("start_run", `{"workflow": "slow.hcl", "inputs": {"word": "@it"}}`, `flow watch (\S+)`)
	c.expect("list_runs", `{"status": "running"}`, regexp.QuoteMeta(id))
	c.expect("show_run", `{"id": "`+id+`"}`, `running`)
	c.expect("show_run", `{"id": "--help"}`, `^error: `)
	if err := c.Close(); err != nil {
		t.Error(err)
	}

	c.write("go", "")
	output, _ := c.flow("watch", id).CombinedOutput()
	if shown, _ := c.flow("list", "--status=waiting").Output(); !bytes.Contains(output, []byte("Ship @it?")) ||
		!bytes.Contains(shown, []byte(id)) {
		t.Errorf("the run does not wait:\n%s\n%s", output, shown)
	}
}

func TestMCPIsNotForTheAgentOfARun(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"flow mcp", "env -u FLOW_AGENT_OF flow mcp; exit $?"} {
		cmd := exec.Command("sh", "-c", script)
		cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + flowtest.Bin() + ":/usr/bin:/bin", "FLOW_AGENT_OF=run"}
		if output, err := cmd.CombinedOutput(); err == nil || !bytes.Contains(output, []byte("only a person may use")) {
			t.Errorf("%s: %v: %s", script, err, output)
		}
	}
}

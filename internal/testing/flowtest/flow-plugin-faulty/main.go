// Flow-plugin-faulty keeps every rule of the protocol but the one that the variable FAULT names.
// It is a runtime, or a producer if KIND says so. It does without the SDK, which would keep it from most faults.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/flow/flow/sdk/proto"
)

func has(fault string) bool { return os.Getenv("FAULT") == fault }

// either returns the wrong value if the plugin has the fault.
func either[T any](fault string, right, wrong T) T {
	if has(fault) {
		return wrong
	}
	return right
}

type base struct {
	proto.UnimplementedPluginServer
	plugin.NetRPCUnsupportedPlugin
}

func (base) Describe(context.Context, *proto.DescribeRequest) (*proto.Description, error) {
	d := &proto.Description{
		Name:    either("description", cmp.Or(os.Getenv("NAME"), "faulty"), "no/name"),
		Version: either("versions", cmp.Or(os.Getenv("VERSION"), "1.0.0"), "latest"),
		Kind:    "runtime",
		Tool:    &proto.Tool{Name: "sh"},
		Capabilities: &proto.Capabilities{
			Access: []string{"full"}, Conversations: true, TypedOutput: true, Images: true, Liveness: true,
			Tokens: !has("undeclared tokens"),
		},
	}
	if os.Getenv("KIND") == "producer" {
		d.Name, d.Kind = "preview-faulty", "producer"
		d.Sample = []*proto.SampleFile{
			{Name: "project", Content: []byte("a"), Changed: []byte("b"), Broken: []byte("broken")},
			{Name: "part", Content: []byte("c"), Changed: []byte("d")},
		}
	}
	return d, nil
}

func (base) Check(_ context.Context, settings *proto.Settings) (*proto.Health, error) {
	_, missing := exec.LookPath("sh")
	switch {
	case missing != nil && !has("missing tool"):
		return &proto.Health{Status: "absent", Problem: "there is no sh", Remedy: "install it"}, nil
	case has("check"), strings.Contains(string(settings.GetOptions()), ":") && !has("unknown options"):
		return &proto.Health{Status: "unusable", Problem: "it will not", Remedy: "ask again"}, nil
	}
	return &proto.Health{Status: "ready", Priced: !has("undeclared cost")}, nil
}

var _ plugin.GRPCPlugin = base{}

func (b base) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	proto.RegisterPluginServer(s, b)
	proto.RegisterRuntimeServer(s, &agent{stopped: make(chan struct{})})
	proto.RegisterProducerServer(s, &producer{})
	return nil
}

func (base) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

func main() {
	if pids := os.Getenv("PID_FILE"); pids != "" {
		_ = os.WriteFile(pids, fmt.Append(nil, os.Getpid()), 0o644)
	}
	if has("prints") {
		fmt.Println("Welcome!")
	}
	if has("hangs") {
		time.Sleep(time.Hour)
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  either[uint]("handshake", proto.Version, 99),
			MagicCookieKey:   proto.CookieKey,
			MagicCookieValue: proto.CookieValue,
		},
		Plugins:    plugin.PluginSet{"flow": base{}},
		GRPCServer: plugin.DefaultGRPCServer,
		Logger:     hclog.NewNullLogger(),
	})
}

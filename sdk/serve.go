package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/flow/flow/sdk/proto"
)

// Serve answers flow until flow is done with the plugin, which must be a [Runtime]
// or a [Producer]. Nothing may be printed to standard output before it is called.
func Serve(p Plugin) {
	var services grpcPlugin
	switch p := p.(type) {
	case Runtime:
		services.plugin, services.runtime = &pluginServer{plugin: p, kind: "runtime"}, newRuntimeServer(p)
		defer services.runtime.shutDown()
	case Producer:
		services.plugin, services.producer = &pluginServer{plugin: p, kind: "producer"}, &producerServer{producer: p}
	default:
		panic(fmt.Sprintf("sdk.Serve: %T implements neither sdk.Runtime nor sdk.Producer", p))
	}
	// With flow dead, a line on stderr must not kill the plugin before it has stopped its tool.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: plugin.HandshakeConfig{
				ProtocolVersion:  proto.Version,
				MagicCookieKey:   proto.CookieKey,
				MagicCookieValue: proto.CookieValue,
			},
			Plugins: plugin.PluginSet{"flow": services},
			GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
				return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(proto.MaxMessageBytes))...)
			},
			Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Warn}),
		})
	}()
	select {
	case <-done:
	case <-stopped.Done():
	}
}

type grpcPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	plugin   *pluginServer
	runtime  *runtimeServer
	producer *producerServer
}

func (p grpcPlugin) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	proto.RegisterPluginServer(s, p.plugin)
	if p.runtime != nil {
		proto.RegisterRuntimeServer(s, p.runtime)
	} else {
		proto.RegisterProducerServer(s, p.producer)
	}
	return nil
}

func (grpcPlugin) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

// forgetHandshake runs once go-plugin has read its variables, which is by the first request.
var forgetHandshake = sync.OnceFunc(func() {
	for _, name := range proto.HandshakeVariables() {
		_ = os.Unsetenv(name)
	}
})

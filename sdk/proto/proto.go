// Package proto is the wire protocol between flow and its plugins. Authors of Go
// plugins use package sdk instead; the .proto files here serve other languages.
package proto

//go:generate go run ../../internal/protogen plugin.proto runtime.proto producer.proto

// The go-plugin handshake. The cookie is no secret: it only lets a plugin tell
// that flow started it.
const (
	Version     = 1
	CookieKey   = "FLOW_PLUGIN"
	CookieValue = "a4d1f0c2-flow"
)

// MaxMessageBytes bounds one message in either direction.
const MaxMessageBytes = 256 << 20

// HandshakeVariables steer go-plugin. They must reach neither a plugin from an
// outer flow nor an agent, which may run flow itself.
func HandshakeVariables() []string {
	return []string{
		CookieKey,
		"PLUGIN_CLIENT_CERT",
		"PLUGIN_MAX_PORT",
		"PLUGIN_MIN_PORT",
		"PLUGIN_MULTIPLEX_GRPC",
		"PLUGIN_PROTOCOL_VERSIONS",
		"PLUGIN_UNIX_SOCKET_DIR",
		"PLUGIN_UNIX_SOCKET_GROUP",
	}
}

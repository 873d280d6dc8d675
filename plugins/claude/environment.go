package claude

import (
	"github.com/flow/flow/sdk"
)

var declaredVariables = []sdk.Variable{
	{Name: "ANTHROPIC_API_KEY", Credential: true},
	{Name: "ANTHROPIC_AUTH_TOKEN", Credential: true},
	{Name: "ANTHROPIC_AWS_API_KEY", Credential: true},
	{Name: "ANTHROPIC_CUSTOM_HEADERS", Credential: true},
	{Name: "ANTHROPIC_FOUNDRY_API_KEY", Credential: true},
	{Name: "ANTHROPIC_FOUNDRY_AUTH_TOKEN", Credential: true},
	{Name: "ANTHROPIC_IDENTITY_TOKEN", Credential: true},
	{Name: "AWS_BEARER_TOKEN_BEDROCK", Credential: true},
	{Name: "AWS_CONTAINER_AUTHORIZATION_TOKEN", Credential: true},
	{Name: "AWS_SECRET_ACCESS_KEY", Credential: true},
	{Name: "AWS_SESSION_TOKEN", Credential: true},
	{Name: "AZURE_CLIENT_CERTIFICATE_PASSWORD", Credential: true},
	{Name: "AZURE_CLIENT_SECRET", Credential: true},
	{Name: "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", Credential: true},
	{Name: "CLAUDE_CODE_OAUTH_REFRESH_TOKEN", Credential: true},
	{Name: "CLAUDE_CODE_OAUTH_TOKEN", Credential: true},
	{Name: "MCP_CLIENT_SECRET", Credential: true},
	{Name: "OTEL_EXPORTER_OTLP_HEADERS", Credential: true},

	{Name: "ANTHROPIC_BASE_URL"},
	{Name: "ANTHROPIC_DEFAULT_FABLE_MODEL"},
	{Name: "ANTHROPIC_DEFAULT_HAIKU_MODEL"},
	{Name: "ANTHROPIC_DEFAULT_OPUS_MODEL"},
	{Name: "ANTHROPIC_DEFAULT_SONNET_MODEL"},
	{Name: "ANTHROPIC_MODEL"},
	{Name: "AWS_PROFILE"},
	{Name: "AWS_REGION"},
	{Name: effortVariable},
	{Name: "CLAUDE_CODE_MAX_OUTPUT_TOKENS"},
	{Name: retriesVariable},
	{Name: "CLAUDE_CODE_SUBAGENT_MODEL"},
	{Name: "CLAUDE_CODE_USE_BEDROCK"},
	{Name: "CLAUDE_CODE_USE_FOUNDRY"},
	{Name: "CLAUDE_CODE_USE_VERTEX"},
	{Name: "CLAUDE_CONFIG_DIR"},
	{Name: envFileVariable},
	{Name: "GOOGLE_APPLICATION_CREDENTIALS"},
}

const (
	effortVariable  = "CLAUDE_CODE_EFFORT_LEVEL"
	retriesVariable = "CLAUDE_CODE_MAX_RETRIES"
	prefixVariable  = "CLAUDE_CODE_SHELL_PREFIX"
	envFileVariable = "CLAUDE_ENV_FILE"
)

// outerVariables are those through which a Claude Code that started flow
// would take the agent for a part of its own conversation.
var outerVariables = sdk.NamePatterns{
	"CLAUDECODE",
	"CLAUDE_CODE_CHILD_*",
	"CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_EXECPATH",
	"CLAUDE_CODE_MESSAGING_*",
	"CLAUDE_CODE_SESSION_ATTENDED",
	"CLAUDE_CODE_SESSION_ID",
	"CLAUDE_CODE_SSE_PORT",
	"CLAUDE_CODE_STARTER_*",
	"CLAUDE_EFFORT",
	"CLAUDE_PID",
}

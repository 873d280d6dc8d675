package redact

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Each case is a variable. What stands between « and » is its secret, and nothing else may be redacted.
var variables = []string{
	"GH_TOKEN=«ghp_made0up1made2up3»",
	"npm_config__authToken=«npm_made0up1made2up3»",
	"PGPASSWORD=«s3cret-enough»",
	"MYSQL_PWD=«s3cret-enough»",
	"DB_PASS=«my-secret-pw»",
	"SMTP_PASSWORD=«abcdefghijklmnop»",
	"PASSPHRASE=«correct horse battery»",
	"SECRET_KEY_BASE=«0123456789abcdef»",
	"STRIPE_KEY=«sk_live_51Made0Up»",
	"SERVICE_API_KEY=«made-up-words-only»",
	"AWS_SECRET_ACCESS_KEY=«/MadeUp0/K7MDENG+bPxRfiCYzzzzzzzzzzzzzzz»",
	"AZURE_DEVOPS_PAT=«made0up1made2up3»",
	"SLACK_WEBHOOK_URL=«https://hooks.example.com/T0/B0/made0up»",
	"DATABASE_URL=postgres://app:«made-up-77»@db/app",
	"REDIS_URL=redis://:«made@up#77»@cache:6379",
	"https_proxy=http://me:«made%40up-77»@proxy:3128",
	"REMOTE=https://«ghp_made0up1made2up3made4»@example.com/a/b.git",
	"JDBC_URL=jdbc:mysql://db/app?user=app&password=«made-up-77»&ssl=true",
	"CONNECTION=Server=db;User Id=app;Password=«made-up-77»;",
	"GIT_CONFIG_VALUE_0=Authorization: Basic «bWFkZTp1cC03Nw==»",
	"JAVA_TOOL_OPTIONS=-Xmx1g -Dhttp.proxyPassword=«made-up-77» -Dx=y",

	"POSTGRES_PASSWORD=postgres",
	"ADMIN_PASSWORD=Password",
	"DATABASE_URL=postgres://postgres:postgres@localhost/app",
	"API_TOKEN=short-1",
	"MAX_TOKENS=100000000",
	"TOKEN_EXPIRES=1800000000",
	"GOOGLE_APPLICATION_CREDENTIALS=/etc/service-account.json",
	"GOOGLE_APPLICATION_CREDENTIALS=keys/service-1.json",
	"TLS_KEY=/no-such-folder/tls",
	"SSH_KEY=~/.ssh/id_ed25519",
	"SSH_AUTH_SOCK=/tmp/ssh-XXXX/agent.1",
	"PWD=/gone/Project1",
	"TOKEN_FILE=token-1.secret",
	"TOKEN_URL=https://example.com/oauth/token",
	"API_TOKEN=op://vault/item/field",
	"API_TOKEN=${OTHER_TOKEN}",
	"AWS_ACCESS_KEY_ID=AKIAMADEUP0123456789",
	"NEXT_PUBLIC_MAPS_KEY=pk_made0up1",
	"CACHE_KEY=linux-node20-abc123",
	"ORDER_KEY=created_at",
	"GIT_CONFIG_KEY_0=url.https://example.com/.insteadOf",
	"GIT_AUTHOR_NAME=Some Name",
	"PROXY_BYPASS=example.com,10.0.0.0/8",
	"TOKENIZERS_MODE_2=parallel-1",
	"KEYBOARD_LAYOUT=de-latin1",
	"PATH=/opt/secret:bin-folder-1:/usr/bin",
	"REMOTE=ssh://git@example.com:22/a/b.git",
}

func TestSecretsAreToldFromPlainValues(t *testing.T) {
	unmark := strings.NewReplacer("«", "", "»", "")
	for _, marked := range variables {
		entry := unmark.Replace(marked)
		got := New(InEnvironment([]string{entry})...).Text(entry)
		before, rest, hasSecret := strings.Cut(marked, "«")
		_, after, _ := strings.Cut(rest, "»")
		name, _, _ := strings.Cut(entry, "=")
		whole, part := before+placeholder(name)+after, before+placeholder(name+":password")+after
		if hasSecret && got != whole && got != part || !hasSecret && got != entry {
			t.Errorf("%s became %s", marked, got)
		}
	}
}

func TestADotenvIsReadHoweverItIsWritten(t *testing.T) {
	lines := []string{
		"A_TOKEN=made-up-a1", "this line is not an assignment", "export B_TOKEN='made up$b2'",
		`C_TOKEN = "made#up-c3" # note`,
		"D_TOKEN=made$$up-d4 # note", `E_KEY="BEGIN 1`, `made-up-e5"`, `F_TOKEN="made\nup-f6"`, "PORT=12345678",
		"//registry.example.com/:_authToken=made-up-g7", `H_TOKEN="made-up-h8`, "I_TOKEN=made-up-i9",
		"ENVIRONMENT=development",
	}
	secrets := []string{
		"made-up-a1", "made up$b2", "made#up-c3", "made$$up-d4", "BEGIN 1\nmade-up-e5", "made\nup-f6", `made\nup-f6`,
		"made-up-g7", `"made-up-h8`, "made-up-i9",
	}
	for name, content := range map[string]string{
		"LF":           strings.Join(lines, "\n"),
		"BOM and CRLF": "\uFEFF" + strings.Join(lines, "\r\n") + "\r\n",
		"CR":           strings.Join(lines, "\r") + "\r",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, ".env.local"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := syscall.Mkfifo(filepath.Join(dir, ".env"), 0o600); err != nil { // which must not be opened
			t.Fatal(err)
		}
		r := New(InDirectory(dir)...)
		for _, secret := range secrets {
			if got := r.Text(secret); !strings.HasPrefix(got, "[redacted:.env.local:") || !strings.HasSuffix(got, "]") {
				t.Errorf("%s: %q became %q", name, secret, got)
			}
		}
		if plain := "12345678 development note"; r.Text(plain) != plain {
			t.Errorf("%s: %q became %q", name, plain, r.Text(plain))
		}
	}
}

func TestAPasswordInAURLIsPutBack(t *testing.T) {
	const given = `"psql postgres://app:made-up-77@db"`
	r := New(InEnvironment([]string{"DATABASE_URL=postgres://app:made-up-77@db"})...)
	later := New(InEnvironment([]string{"DATABASE_URL=postgres://app:made-up-88@db"})...)
	back, err := later.RestoreJSON(r.JSON([]byte(given)), r.NamesIn([]byte(given)))
	if want := strings.ReplaceAll(given, "77", "88"); string(back) != want {
		t.Errorf("got %s, %v; want %s", back, err, want)
	}
}

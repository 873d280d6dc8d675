workflow "shell" {}
code "a" { script = "curl -w %{http_code} localhost" } # error: %%{...} for %{...}

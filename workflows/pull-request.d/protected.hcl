# The files that decide whether work passes, and that an agent therefore may not change.
# Add your project's own here, or in the input protect. In each list, the last pattern that matches decides.

workflow "protected" {
  result = {
    # These cannot be created either, since a new conftest.py or GNUmakefile can turn a test off.
    always = concat(
      local.check_files, data.scripts, local.released, input.protect, local.steering, local.steering_released,
    )
    # These cannot be changed or removed, but new ones are welcome.
    existing = concat(local.tests, local.released, input.protect)
  }
}

input "check" {}
input "protect" { type = list(string) }

# The tests and check files that the work may change. An agent may have written this list.
input "may_change" {
  type    = list(string)
  default = []
}

locals {
  tests = flatten([
    # Any language
    ["test", "tests", "spec", "e2e", "testdata", "*.test", "*.test.*", "*.spec.*", "*_test.*", "*_tests.*"],
    ["*.snap", "*.golden", "*.feature", "*.bats", "*.t"],
    # Node
    ["__tests__", "__mocks__", "__snapshots__", "__fixtures__", "cypress", "*.cy.*", "*-test.*"],
    ["test.[jt]s", "test.[cm]js", "test-*.js", "test-*.[cm]js"],
    # Python, Ruby and Rust
    ["test_*.py", "test.py", "tests.py", "test_*.rb", "*_spec.rb", "tests.rs"],
    # Java, Kotlin and PHP
    ["**/src/*Test", "**/src/testFixtures", "**/src/it", "*Test.java", "*Test.kt", "*Test.php"],
    # .NET, C and C++
    ["Tests", "*Tests", "*.Test", "*Tests.cs", "unittests", "test_*.c", "test_*.cc", "test_*.cpp", "*_unittest.*"],
  ])

  # Lock files are not here. They do not choose what is tested, and tools rewrite them as they run.
  check_files = flatten([
    # Any language
    ["Makefile", "makefile", "GNUmakefile", "*.mk", "justfile", "Justfile", ".justfile", "Taskfile.y*ml"],
    ["BUILD.bazel", ".bazelrc", ".gitignore", ".gitattributes", ".husky", ".githooks", ".pre-commit-config.yaml"],
    ["lefthook.y*ml"],
    # Go
    ["go.mod", "go.work", ".golangci.*", "magefile.go"],
    # Node
    ["package.json", ".npmrc", ".yarnrc*", "pnpm-workspace.yaml", "turbo.json", "nx.json", "deno.json*", "bunfig.toml"],
    ["jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.workspace.*", "vitest.setup.*", "vite.config.*"],
    [".mocharc*", "ava.config.*", "karma.conf.*", "playwright.config.*", "cypress.config.*", ".nycrc*", ".c8rc*"],
    ["tsconfig*.json", "eslint.config.*", ".eslintrc*", ".eslintignore", "biome.json*"],
    # Python
    ["pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml"],
    [".pytest.toml", "sitecustomize.py", ".coveragerc", "mypy.ini", "ruff.toml", ".ruff.toml", ".flake8"],
    # Rust
    ["Cargo.toml", "**/.cargo/config*", "nextest.toml", "clippy.toml", "rust-toolchain*"],
    # Java and Kotlin
    ["pom.xml", ".mvn", "mvnw", "*.gradle", "*.gradle.kts", "gradle.properties", "gradlew", "testng.xml"],
    ["junit-platform.properties"],
    # Ruby and PHP
    ["Rakefile", ".rspec", ".rspec-local", ".rubocop.yml", "composer.json", "phpunit*.xml*", "phpstan*.neon*"],
    # .NET
    ["*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.runsettings", "Directory.Build.*", "xunit.runner.json"],
    # C and C++
    ["CMakeLists.txt", "CMakePresets.json", "CTest*.cmake", "meson.build", "Makefile.am", "configure.ac"],
  ])

  # These steer CI and agents, the work's own reviewers among them.
  steering = flatten([
    [".github", ".gitlab-ci.yml", ".gitlab", ".circleci", ".buildkite", ".travis.yml", ".drone.yml", ".woodpecker"],
    [".woodpecker.yml", ".forgejo", ".gitea", "Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml"],
    ["appveyor.yml", ".appveyor.yml", ".cirrus.yml", ".ci", "CODEOWNERS"],
    ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".agents", ".claude"],
    [".codex", ".pi", ".gemini", ".mcp.json", ".cursor", ".cursorrules", ".windsurf", ".windsurfrules"],
    [".clinerules", ".opencode", "opencode.json"],
  ])

  released = [for pattern in input.may_change : "!${trimspace(pattern)}" if trimspace(pattern) != ""]

  # Only a person's exception that spells such a name out can release it, so "!tests" or "!*.md" does not.
  steering_released = [
    for pattern in input.protect : pattern
    if startswith(pattern, "!") && length(setintersection(split("/", trimprefix(pattern, "!")), local.steering)) > 0
  ]

  # What the check runs: a path in the place of a program, a shell's or an interpreter's script, and the file of
  # make -f. Its other words are left alone, since they often name the very code that is to be changed.
  start       = "(?:^|[;&|(\\n]|\\s-c\\s|\\b(?:env|exec|time|timeout \\S+)\\s)"
  program     = "${local.start}\\s*(?:\\w+=\\S*\\s+)*[\"']?([\\w.-]*/[\\w./-]+)"
  interpreter = "(?:(?:ba|da|z)?sh|source|\\.|python[0-9.]*|node|tsx|ruby|perl|php|pwsh)(?:\\s+-[^cmp\\s]\\S*)*"
  script      = "(?:^|[\\s;&|(/\"'])(?:${local.interpreter}|make\\s[^;&|]*?-f)\\s+[\"']?([\\w./][\\w./-]*)"
  named       = flatten([regexall(local.program, input.check), regexall(local.script, input.check)])
}

data "scripts" {
  type    = list(string)
  default = []
}

# A name is looked for at any depth, since the check may change its directory first. A folder is no script.
# Git would list every file if it got no name, so the first is one that it never lists.
code "scripts" {
  description = "Find the scripts that the check names"
  run = concat(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":(top,glob)**/.git"], [
    for name in local.named : ":(top,glob)**/${replace(trimprefix(name, run.dir), "/^(\\.*/)+/", "")}"
    if !endswith(name, "/") && !endswith(name, ".")
  ])
  set = { scripts = [for file in compact(split("\u0000", self.stdout)) : "/${file}"] }
}

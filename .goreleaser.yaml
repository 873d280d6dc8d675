# Run this with scripts/release, which checks the tag and sets FLOW_VERSION.
version: 2
project_name: flow

env:
  - CGO_ENABLED=0

before:
  hooks:
    - mkdir -p .tools/completions
    - sh -c 'go run -trimpath ./cmd/flow completion bash >.tools/completions/flow.bash'
    - sh -c 'go run -trimpath ./cmd/flow completion fish >.tools/completions/flow.fish'
    - sh -c 'go run -trimpath ./cmd/flow completion zsh >.tools/completions/_flow'

builds:
  - &build
    id: flow
    main: ./cmd/flow
    binary: flow
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    flags: [-trimpath, -buildvcs=true] # flow --version tells a release by Go's stamp
    ldflags: [-s -w]
  - <<: *build
    id: fleet
    main: ./cmd/flow-fleet
    binary: flow-fleet
  - <<: *build
    id: acp
    main: ./plugins/acp/flow-plugin-acp
    binary: plugins/flow-plugin-acp
  - <<: *build
    id: gemini
    main: ./plugins/acp/flow-plugin-gemini
    binary: plugins/flow-plugin-gemini
  - <<: *build
    id: opencode
    main: ./plugins/acp/flow-plugin-opencode
    binary: plugins/flow-plugin-opencode
  - <<: *build
    id: claude
    main: ./plugins/claude/flow-plugin-claude
    binary: plugins/flow-plugin-claude
  - <<: *build
    id: codex
    main: ./plugins/codex/flow-plugin-codex
    binary: plugins/flow-plugin-codex
  - <<: *build
    id: command
    main: ./plugins/command/flow-plugin-command
    binary: plugins/flow-plugin-command
  - <<: *build
    id: pi
    main: ./plugins/pi/flow-plugin-pi
    binary: plugins/flow-plugin-pi
  - <<: *build
    id: preview-blender
    main: ./plugins/preview-blender/flow-plugin-preview-blender
    binary: plugins/flow-plugin-preview-blender
  - <<: *build
    id: preview-web
    main: ./plugins/preview-web/flow-plugin-preview-web
    binary: plugins/flow-plugin-preview-web

archives:
  - name_template: flow_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - src: .tools/completions/*
        dst: completions

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.FLOW_VERSION }}"

release:
  disable: true

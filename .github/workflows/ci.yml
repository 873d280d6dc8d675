name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    # .ci/run installs Debian's packages: Ubuntu's chromium is only a snap.
    container:
      image: golang:1.26-bookworm
      # The agents' sandboxes use bubblewrap, whose namespaces and mounts Docker and Ubuntu's AppArmor otherwise
      # forbid. The tests kill parents, so something must reap the orphans.
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Own the checkout, or Git refuses to read it
        run: chown -R "$(id -u):$(id -g)" .
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run

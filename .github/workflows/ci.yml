name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow the namespaces that the sandbox and the tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install libraries and peers, then run the test command with the slow tests
        run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the fixtures' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # With CI set, a test that needs bubblewrap or a network namespace fails where it would skip.
      - name: Run the test command
        run: CI= python packaging/dev.py test
        env:
          PYTHONUTF8: "1"

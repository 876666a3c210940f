name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}

      - name: Prepare for the tests with ssh and the real editors
        if: runner.os == 'Linux'
        # The editors run in a network namespace, which Ubuntu does not let an ordinary user make.
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends openssh-server tmux
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: All tests, ruff and mypy
        if: runner.os == 'Linux'
        run: .ci/run

      - name: The tests, without the real editors, which only Linux can isolate
        if: runner.os != 'Linux'
        run: python check.py -m "not editors"

      - name: Install as a user would, and run the demo
        run: |
          python install.py --days 0
          ~/.local/bin/gitmem demo

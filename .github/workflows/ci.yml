name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: [test, lint, test-sam, test-moto, test-vendors, test-deploy, test-install]
    steps:
      - uses: actions/checkout@v5
        with:
          # test-deploy upgrades from the released commit.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Allow the user namespace that Ubuntu refuses by default
        if: matrix.target == 'test-deploy'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make ${{ matrix.target }}

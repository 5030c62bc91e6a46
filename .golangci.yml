version: "2"

run:
  build-tags: [sam, moto, makers, deploy]

linters:
  default: standard
  enable: [bodyclose, errorlint, gosec, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read.
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (net.Listener).Close
        # Temporary folders.
        - os.RemoveAll
  exclusions:
    rules:
      # Tests and benchmarks run programs, use example secrets, and want seeded randomness.
      - path: _test\.go|^bench/|internal/testkit/
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/calhook/calhook]

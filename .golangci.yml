version: "2"

run:
  build-tags: [record]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - unconvert
  settings:
    gocognit:
      min-complexity: 30
    staticcheck:
      dot-import-whitelist:
        - muster/e2e/harness
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

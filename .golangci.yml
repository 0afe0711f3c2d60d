version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # A package imports only those above it in docs/architecture.md, so each rule denies the ones below it.
      rules:
        datasets:
          files: ["${config-path}/datasets/**", "!$test"]
          deny:
            - &models { pkg: github.com/rmtfeat/rmtfeat/models }
            - &features { pkg: github.com/rmtfeat/rmtfeat/features }
            - &rmt { pkg: github.com/rmtfeat/rmtfeat/rmt }
            - &cluster { pkg: github.com/rmtfeat/rmtfeat/cluster }
            - &gan { pkg: github.com/rmtfeat/rmtfeat/gan }
            - &transfer { pkg: github.com/rmtfeat/rmtfeat/transfer }
            - &gate { pkg: github.com/rmtfeat/rmtfeat/gate }
            - &simulate { pkg: github.com/rmtfeat/rmtfeat/simulate }
            - &analysis { pkg: github.com/rmtfeat/rmtfeat/analysis }
            - &reports { pkg: github.com/rmtfeat/rmtfeat/reports }
        models:
          files: ["${config-path}/models/**", "!$test"]
          deny: [*features, *rmt, *cluster, *gan, *transfer, *gate, *simulate, *analysis, *reports]
        features:
          files: ["${config-path}/features/**", "!$test"]
          deny: [*rmt, *cluster, *gan, *transfer, *gate, *simulate, *analysis, *reports]
        rmt:
          files: ["${config-path}/rmt/**", "!$test"]
          deny: [*cluster, *gan, *transfer, *gate, *simulate, *analysis, *reports]
        cluster:
          files: ["${config-path}/cluster/**", "!$test"]
          deny: [*gan, *transfer, *gate, *simulate, *analysis, *reports]
        gan:
          files: ["${config-path}/gan/**", "!$test"]
          deny: [*transfer, *gate, *simulate, *analysis, *reports]
        transfer:
          files: ["${config-path}/transfer/**", "!$test"]
          deny: [*gate, *simulate, *analysis, *reports]
        gate:
          files: ["${config-path}/gate/**", "!$test"]
          deny: [*simulate, *analysis, *reports]
        simulate:
          files: ["${config-path}/simulate/**", "!$test"]
          deny: [*analysis, *reports]
        analysis:
          files: ["${config-path}/analysis/**", "!$test"]
          deny: [*reports]
        internal: # Its packages may produce images and features, and know nothing of what is done with them.
          files: ["${config-path}/internal/**", "!$test"]
          deny: [*rmt, *cluster, *gan, *transfer, *gate, *simulate, *analysis, *reports]
    gocognit:
      min-complexity: 30
    modernize:
      disable:
        - stringsbuilder # Joining a few words needs no builder.
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/rmtfeat/rmtfeat

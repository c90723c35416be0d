version: "2"

run:
  build-tags: [record]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - unconvert
  settings:
    # Imports run one way; docs/architecture.md has the layers. Each rule refuses what its files may not import.
    depguard:
      rules:
        platform:
          list-mode: lax
          files:
            - "${config-path}/internal/platform/**"
            - "!$test"
          allow: [muster/internal/platform]
          deny:
            - {pkg: muster, desc: "platform knows nothing of inspection"}
        run:
          list-mode: lax
          files:
            - "${config-path}/internal/run/**"
            - "!$test"
          deny:
            - {pkg: muster, desc: "run is a leaf"}
            - {pkg: go.temporal.io, desc: "run is a leaf"}
        model:
          list-mode: lax
          files:
            - "${config-path}/internal/hardware/**"
            - "${config-path}/internal/node/**"
            - "!$test"
          allow: [muster/internal/hardware, muster/internal/node, muster/internal/run, muster/internal/platform]
          deny:
            - {pkg: muster, desc: "the model imports only the model and platform"}
        store:
          list-mode: lax
          files:
            - "${config-path}/internal/store/**"
            - "!$test"
          allow: [muster/internal/hardware, muster/internal/node, muster/internal/run, muster/internal/platform]
          deny:
            - {pkg: muster, desc: "store is SQL only"}
        policies:
          list-mode: lax
          files:
            - "${config-path}/policies/**"
            - "!$test"
          allow: [muster/internal/hardware, muster/internal/node, muster/internal/run, muster/internal/platform, muster/policies]
          deny:
            - {pkg: muster, desc: "policies is pure evaluation"}
        services:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "!${config-path}/internal/testenv/**"
            - "!$test"
          allow: [muster/internal, muster/policies]
          deny:
            - {pkg: muster, desc: "services are below activities, workflows and the API"}
        activities:
          list-mode: lax
          files:
            - "${config-path}/activities/**"
            - "!$test"
          allow: [muster/activities, muster/internal, muster/policies]
          deny:
            - {pkg: muster, desc: "activities are below workflows and the API"}
        workflows:
          list-mode: lax
          files:
            - "${config-path}/workflows/**"
            - "!$test"
          allow: [muster/activities, muster/internal/run, muster/internal/platform]
          deny:
            - {pkg: muster, desc: "workflows do no I/O; use activities/call"}
        worker:
          list-mode: lax
          files:
            - "${config-path}/worker/**"
            - "!$test"
          allow: [muster/workflows, muster/activities, muster/internal]
          deny:
            - {pkg: muster, desc: "the worker is below cmd, and apart from the API"}
        api:
          list-mode: lax
          files:
            - "${config-path}/api/**"
            - "!$test"
          allow: [muster/api, muster/internal, muster/policies]
          deny:
            - {pkg: muster, desc: "the API reaches workflows through the services"}
            - {pkg: go.temporal.io, desc: "the API reaches workflows through the services"}
        registry-choice:
          list-mode: lax
          files:
            - $all
            - "!${config-path}/cmd/muster/roles/**"
            - "!$test"
          deny:
            - {pkg: muster/internal/registry/ironic, desc: "only the wiring knows which registry it has; use package registry"}
        built-in-registry:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "${config-path}/activities/**"
            - "!$test"
          deny:
            - {pkg: muster/internal/registry/builtin, desc: "only the wiring knows which registry it has; use package registry"}
        test-support:
          list-mode: lax
          files:
            - $all
            - "!${config-path}/internal/testenv/**"
            - "!${config-path}/e2e/**"
            - "!$test"
          deny:
            - {pkg: muster/internal/testenv, desc: "only tests import this"}
            - {pkg: muster/internal/registry/registrytest, desc: "only tests import this"}
            - {pkg: muster/e2e, desc: "only tests import this"}
        temporal-server:
          list-mode: lax
          files:
            - $all
            - "!${config-path}/temporal-dev/**"
            - "!${config-path}/cmd/muster/dev/**"
            - "!$test"
          deny:
            - {pkg: go.temporal.io/server, desc: "only temporal-dev imports the Temporal server, and only muster dev imports that"}
            - {pkg: github.com/temporalio/ui-server, desc: "only temporal-dev imports the Temporal server, and only muster dev imports that"}
            - {pkg: muster/temporal-dev, desc: "only temporal-dev imports the Temporal server, and only muster dev imports that"}
        agent:
          list-mode: lax
          files:
            - "${config-path}/cmd/muster-agent/**"
            - "${config-path}/internal/agent/**"
            - "!$test"
          allow: [muster/internal/agent, muster/internal/hardware, muster/internal/node, muster/internal/run, muster/internal/platform]
          deny:
            - {pkg: muster, desc: "the agent must stay small enough for a ramdisk"}
            - {pkg: go.temporal.io, desc: "the agent must stay small enough for a ramdisk"}
            - {pkg: github.com/open-policy-agent, desc: "the agent must stay small enough for a ramdisk"}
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

version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        # Imports between the top-level folders go only downward.
        suites:
          files: ["${base-path}/suites/**"]
          deny:
            - {pkg: github.com/hopcheck/hopcheck/cli, desc: it is a floor above}
        clusters:
          files: ["${base-path}/clusters/**"]
          deny:
            - {pkg: github.com/hopcheck/hopcheck/cli, desc: it is a floor above}
            - {pkg: github.com/hopcheck/hopcheck/suites, desc: it is a floor above}
        core:
          files: ["${base-path}/e2e/**", "${base-path}/fixtures/**"]
          deny:
            - {pkg: github.com/hopcheck/hopcheck/cli, desc: it is a floor above}
            - {pkg: github.com/hopcheck/hopcheck/suites, desc: it is a floor above}
            - {pkg: github.com/hopcheck/hopcheck/clusters, desc: it is a floor above}
        leaves:
          files: ["${base-path}/internal/**"]
          list-mode: lax
          allow: [github.com/hopcheck/hopcheck/internal, github.com/hopcheck/hopcheck/e2e/release]
          deny:
            - {pkg: github.com/hopcheck/hopcheck, desc: it is a floor above}
        runner:
          files: ["${base-path}/suites/internal/runner/**"]
          deny:
            - {pkg: github.com/onsi/ginkgo, desc: the runner knows no Ginkgo}
            - {pkg: github.com/hopcheck/hopcheck/clusters, desc: the runner reaches a cluster only through its Environment}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega, github.com/onsi/ginkgo/v2]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hopcheck/hopcheck]

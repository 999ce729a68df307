version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        black-box:
          files: ["**/e2e/**", "**/internal/{monitor,upgrade,wait,workload}/**", "!$test"]
          deny:
            - {pkg: github.com/hopcheck/hopcheck/clusters, desc: the framework reaches a cluster only through a kubeconfig}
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

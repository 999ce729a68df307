# Copy this to .github/workflows/.
name: nightly
on:
  schedule:
  - cron: "0 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
env:
  SCENARIO: nightly
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      cells: ${{ steps.list.outputs.cells }}
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-go@v5
      with: {go-version-file: go.mod}
    - run: make build
    - id: list
      shell: bash
      run: bin/hopcheck run "$SCENARIO" --list -o json | jq -r '"cells=\([.cells[].name])"' >>"$GITHUB_OUTPUT"
    - uses: actions/upload-artifact@v4
      with: {name: hopcheck, path: bin/hopcheck}

  upgrade:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        cell: ${{ fromJSON(needs.plan.outputs.cells) }}
    env:
      CELL: ${{ matrix.cell }}
    steps:
    - uses: actions/download-artifact@v4
      with: {name: hopcheck}
    - run: chmod +x hopcheck && ./hopcheck run "$SCENARIO" --cell "$CELL" --retries 1
      continue-on-error: true # the gate decides
    - uses: actions/upload-artifact@v4
      if: always()
      with:
        name: cell-${{ matrix.cell }}
        path: _artifacts

  gate:
    needs: upgrade
    if: always()
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
    - uses: actions/download-artifact@v4
      with: {name: hopcheck}
    - uses: actions/download-artifact@v4
      with: {pattern: cell-*, path: results}
    - run: chmod +x hopcheck && ./hopcheck gate results --policy ci/policy.yaml --reports results -o markdown >>"$GITHUB_STEP_SUMMARY"
    - uses: actions/upload-artifact@v4
      if: always()
      with: {name: gate, path: results}

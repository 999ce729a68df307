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
    permissions: {contents: read, actions: read}
    defaults:
      run: {shell: bash}
    steps:
    - uses: actions/checkout@v4
    - uses: actions/download-artifact@v4
      with: {name: hopcheck}
    - uses: actions/download-artifact@v4
      with: {pattern: cell-*, path: "nights/${{ github.run_id }}"}
    - name: Keep tonight's results
      uses: actions/upload-artifact@v4
      with:
        name: night
        path: |
          nights/**/result.json
          nights/**/hopcheck-summary.html
        retention-days: 60
        overwrite: true
    - name: Fetch the earlier nights
      env:
        GH_TOKEN: ${{ github.token }}
      # Only this branch's nights count, and none that a fork's pull request has uploaded.
      run: |
        gh api --paginate "repos/$GITHUB_REPOSITORY/actions/artifacts?name=night&per_page=100" |
          jq -r '.artifacts[] | select(.expired | not) | .workflow_run
            | select(.head_repository_id == .repository_id and .head_branch == env.GITHUB_REF_NAME)
            | .id | tostring | select(. != env.GITHUB_RUN_ID)' |
          sort -u | xargs -I RUN gh run download RUN --repo "$GITHUB_REPOSITORY" --name night --dir nights
    - name: Gate
      if: ${{ !cancelled() }}
      run: |
        chmod +x hopcheck
        tonight=nights/$GITHUB_RUN_ID
        ./hopcheck gate "$tonight" --history nights --policy ci/policy.yaml --reports "$tonight" -o markdown >>"$GITHUB_STEP_SUMMARY"
    - uses: actions/upload-artifact@v4
      if: always()
      with: {name: gate, path: "nights/${{ github.run_id }}", overwrite: true}
    - name: Make the history page
      id: history
      if: ${{ !cancelled() }}
      # The site gets the pages and the results, and none of tonight's must-gathers or logs.
      run: |
        mkdir site
        (cd nights && find . \( -name result.json -o -name '*-summary.html' \) -exec cp --parents {} ../site \;)
        ./hopcheck history site --reports site -o markdown >>"$GITHUB_STEP_SUMMARY"
        cp site/history-summary.html site/index.html
    - uses: actions/upload-pages-artifact@v3
      if: ${{ !cancelled() && steps.history.outcome == 'success' }}
      with: {path: site}

  # Set the repository's Pages to be built by GitHub Actions. Most Pages sites are public, even those
  # of private repositories; without this job the site is still there as the artifact github-pages.
  publish:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions: {pages: write, id-token: write}
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
    - id: deploy
      uses: actions/deploy-pages@v4

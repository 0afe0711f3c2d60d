# Copy this to .github/workflows/features.yml, and fill in the first five values under env. They are
# written here because a pull request from a fork gets no repository variables.
name: features

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  RMTFEAT_URL: "" # a git URL of rmtfeat
  RMTFEAT_REF: "" # a tag or branch of it
  MODEL: models/backbone.onnx
  DATA: data/check
  BASELINE: baseline.json
  RMTFEAT_CACHE: ${{ github.workspace }}/.rmtfeat-cache

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true

      - name: Fetch rmtfeat
        run: >-
          git clone --depth 1 --branch "${RMTFEAT_REF:?set it at the top of this workflow}"
          "${RMTFEAT_URL:?set it at the top of this workflow}" .rmtfeat-source

      - uses: actions/setup-go@v5
        with:
          go-version-file: .rmtfeat-source/go.mod
          cache-dependency-path: .rmtfeat-source/go.sum

      - name: Build rmtfeat
        run: go -C .rmtfeat-source install ./cmd/rmtfeat

      # Cached features are keyed by content, so any earlier cache is safe to start from.
      - uses: actions/cache@v4
        with:
          path: ${{ env.RMTFEAT_CACHE }}
          key: rmtfeat-${{ hashFiles(env.MODEL, env.BASELINE, '.rmtfeat-source/internal/engine/**') }}
          restore-keys: rmtfeat-

      - name: Check the features
        run: >-
          rmtfeat check --baseline "$BASELINE" --model "$MODEL" --data "$DATA"
          --junit rmtfeat-report/junit.xml --markdown "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rmtfeat-report
          path: rmtfeat-report/

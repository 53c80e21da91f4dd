# Copy it to .github/workflows/heapsoak.yml. It expects soak.yaml, a CMake project that builds its modules, and
# the repository variable HEAPSOAK_DEB with the address of heapsoak's package. The history lives in the cache.
name: heapsoak
on:
  schedule:
    - cron: "17 1 * * *"
  pull_request:
  workflow_dispatch:
    inputs:
      job:
        description: Soak now, or accept the latest night as the new baseline
        type: choice
        options: [nightly, accept]

permissions:
  contents: read

# One job at a time writes the history.
concurrency: heapsoak-${{ github.ref }}

env:
  HEAPSOAK_DEB: ${{ vars.HEAPSOAK_DEB }}
  # A hosted job may take six hours.
  SOAK_TIME: 4h
  BISECT_TIME: 1h
  BUILD: cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build

jobs:
  nightly:
    if: github.event_name == 'schedule' || inputs.job == 'nightly'
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install
        run: |
          apt-get update && apt-get install --yes cmake curl g++ git make
          curl --fail --location --output /tmp/heapsoak.deb "$HEAPSOAK_DEB" && apt-get install --yes /tmp/heapsoak.deb
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/cache/restore@v4
        with:
          path: heapsoak-history
          key: heapsoak-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: heapsoak-
      - name: Build
        run: sh -c "$BUILD"
      - name: Soak
        id: soak
        run: heapsoak run soak.yaml --duration "$SOAK_TIME" --history heapsoak-history --out night --listen off
      - name: Summarise and prune
        if: always()
        run: |
          cat night/report.md >>"$GITHUB_STEP_SUMMARY"
          heapsoak prune heapsoak-history --keep 14
      # A night that has failed is kept too, so that it can be accepted.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: heapsoak-history
          key: heapsoak-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Bisect
        if: failure() && steps.soak.outcome == 'failure'
        run: |
          heapsoak bisect soak.yaml --history heapsoak-history --build "$BUILD" --duration "$BISECT_TIME" --out bisection || true
          if [ -e bisection/report.md ]; then cat bisection/report.md >>"$GITHUB_STEP_SUMMARY"; fi
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: heapsoak-night
          path: |
            night/report.*
            night/junit.xml
            bisection/report.*

  pull-request:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install
        run: |
          apt-get update && apt-get install --yes cmake curl g++ git make
          curl --fail --location --output /tmp/heapsoak.deb "$HEAPSOAK_DEB" && apt-get install --yes /tmp/heapsoak.deb
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: heapsoak-history
          key: heapsoak-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: heapsoak-
      - name: Build
        run: sh -c "$BUILD"
      # Without a history it fails, since a lost cache must not pass every change. Run the nightly job once first.
      - name: Compare counts
        run: >-
          heapsoak run soak.yaml --checks budget,regression --calls 200
          --history heapsoak-history --require-baseline --no-store --no-rerun --out gate --listen off
      - name: Summarise
        if: always()
        run: if [ -e gate/report.md ]; then cat gate/report.md >>"$GITHUB_STEP_SUMMARY"; fi

  accept:
    if: inputs.job == 'accept'
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install
        run: |
          apt-get update && apt-get install --yes curl
          curl --fail --location --output /tmp/heapsoak.deb "$HEAPSOAK_DEB" && apt-get install --yes /tmp/heapsoak.deb
      - uses: actions/cache/restore@v4
        with:
          path: heapsoak-history
          key: heapsoak-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: heapsoak-
      - name: Accept
        run: heapsoak accept heapsoak-history
      - uses: actions/cache/save@v4
        with:
          path: heapsoak-history
          key: heapsoak-${{ github.run_id }}-${{ github.run_attempt }}

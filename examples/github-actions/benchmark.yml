# Copy this to .github/workflows. It fails a pull request that makes JOB slower.
# It needs the secret BENCHLANE_ACCESS, which holds the text of a `user` access file, and the
# variables BENCHLANE_URL and BENCHLANE_SHA256, of a tarball that you host.
name: benchmark

# Not pull_request_target: that would run a stranger's code on your agents.
on: pull_request

permissions:
  contents: read

concurrency:
  group: benchmark-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  gate:
    # A fork's pull request gets no secrets, and nor does one that Dependabot starts.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && github.actor != 'dependabot[bot]'
    # The runner measures nothing, but must reach the server.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      JOB: benchmarks/job.yaml
    steps:
      # This is the pull request merged into its base, whose first parent is that base.
      - uses: actions/checkout@v4
        with:
          # The base may need older commits of the submodules. Without any, a depth of 2 is enough.
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false

      - name: Install and log in
        env:
          URL: ${{ vars.BENCHLANE_URL }}
          SHA256: ${{ vars.BENCHLANE_SHA256 }}
          ACCESS: ${{ secrets.BENCHLANE_ACCESS }}
        # Outside the checkout, all of which goes to the agents.
        run: |
          cd "$(mktemp -d -p "$RUNNER_TEMP")"
          curl --fail --silent --show-error --location --output benchlane.tar.gz "$URL"
          sha256sum --check <<<"$SHA256  benchlane.tar.gz"
          tar --extract --strip-components 1 --file benchlane.tar.gz
          printenv ACCESS >ci.access
          echo "$PWD/bin" >>"$GITHUB_PATH"
          echo "BENCHLANE_ACCESS=$PWD/ci.access" >>"$GITHUB_ENV"

      - name: Submit
        run: |
          id=$(benchlane submit "$JOB" --against 'HEAD^1' --gate)
          echo "JOB_ID=$id" >>"$GITHUB_ENV"

      - name: Judge
        run: benchlane wait "$JOB_ID" --gate --format markdown | tee --append "$GITHUB_STEP_SUMMARY"

      - name: Free the devices
        if: cancelled() && env.JOB_ID
        run: benchlane cancel "$JOB_ID"

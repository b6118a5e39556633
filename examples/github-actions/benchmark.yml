# Copy this to .github/workflows, and deploy/github-action to .github/actions/benchlane. It fails a
# pull request that makes the job slower, and keeps a comment with the verdict on it.
# It needs the secret BENCHLANE_ACCESS, which holds the text of a `user` access file, and the
# variables BENCHLANE_URL and BENCHLANE_SHA256, of a tarball that you host.
name: benchmark

# Not pull_request_target: that would run a stranger's code on your agents.
on: pull_request

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency:
  group: benchmark-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    # A fork's pull request gets no secrets, and nor does one that Dependabot starts.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && github.actor != 'dependabot[bot]'
    # The runner measures nothing, but must reach the server.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      # This is the pull request merged into its base, whose first parent is that base.
      - uses: actions/checkout@v4
        with:
          # The base may need older commits of the submodules. Without any, a depth of 2 is enough.
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false

      - uses: ./.github/actions/benchlane
        with:
          job: benchmarks/job.yaml
          access: ${{ secrets.BENCHLANE_ACCESS }}
          url: ${{ vars.BENCHLANE_URL }}
          sha256: ${{ vars.BENCHLANE_SHA256 }}

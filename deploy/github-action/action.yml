name: benchlane
description: Fails a pull request that makes a benchmark slower, and keeps a comment with the verdict on it

inputs:
  job:
    description: The job file
    required: true
  access:
    description: The text of an access file of the role `user`
    required: true
  url:
    description: Where you host benchlane's tarball
    required: true
  sha256:
    description: That tarball's hash
    required: true
  against:
    description: The ref to compare with. The default is the base of the merge that is checked out
    default: HEAD^1
  token:
    description: A token that may write pull requests and statuses
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install and log in
      shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
        ACCESS: ${{ inputs.access }}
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
      shell: bash
      env:
        JOB: ${{ inputs.job }}
        AGAINST: ${{ inputs.against }}
      run: |
        id=$(benchlane submit "$JOB" --against "$AGAINST" --gate)
        echo "JOB_ID=$id" >>"$GITHUB_ENV"

    - name: Judge
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: benchlane wait "$JOB_ID" --gate --comment --format markdown | tee --append "$GITHUB_STEP_SUMMARY"

    - name: Free the devices
      if: cancelled() && env.JOB_ID
      shell: bash
      run: benchlane cancel "$JOB_ID"

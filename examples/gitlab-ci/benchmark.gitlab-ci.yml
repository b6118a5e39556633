# Include this in .gitlab-ci.yml. It fails a merge request that makes JOB slower, and keeps a note
# with the verdict on it. It needs these variables of the project:
#   BENCHLANE_ACCESS  of the type File: a `user` access file
#   BENCHLANE_WHEEL   the address of a wheel that you host, ending in #sha256=HASH
#   GITLAB_TOKEN      masked: a project access token with the scope `api`, since a job's own cannot write notes
benchmark:
  image: python:3.12-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    JOB: benchmarks/job.yaml
    GIT_DEPTH: 0
  before_script:
    - pip install "$BENCHLANE_WHEEL"
  script:
    # A pipeline of merged results has the target's tip in its merge, and so compares with that.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - benchlane submit "$JOB" --against "$base" --gate >"$CI_PROJECT_DIR.job"
    - benchlane wait "$(cat "$CI_PROJECT_DIR.job")" --gate --comment
  after_script:
    - if [ "$CI_JOB_STATUS" = canceled ]; then benchlane cancel "$(cat "$CI_PROJECT_DIR.job")"; fi

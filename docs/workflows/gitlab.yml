# Copy into .gitlab-ci.yml. Set two CI/CD variables: HYDRANT_REPOSITORY, hydrant's git URL, and
# RELEASE_TOKEN, a protected and masked project access token with the scope write_repository.
# In hydrant.yaml, set `release: {stateRef: hydrant-state}` if the server refuses refs/hydrant/state.
.hydrant:
  image: rust:1
  cache:
    key: hydrant-v0.1.0
    paths: [.hydrant-bin/]
  before_script:
    - cargo install --locked --git "$HYDRANT_REPOSITORY" --tag v0.1.0 --root .hydrant-bin hydrant
    - export PATH="$PWD/.hydrant-bin/bin:$PATH"
    - hydrant engines install

diff:
  extends: .hydrant
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # Exit code 1 only says that something changes.
    - hydrant diff --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" -o markdown > diff.md || [ $? -eq 1 ]
  artifacts:
    when: always
    expose_as: Rendered diff
    paths: [diff.md]

publish:
  extends: .hydrant
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - git remote set-url origin "https://hydrant:$RELEASE_TOKEN@$CI_SERVER_HOST/$CI_PROJECT_PATH.git"
    - hydrant publish

verify:
  extends: .hydrant
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - hydrant verify

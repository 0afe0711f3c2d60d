# Add this job to .gitlab-ci.yml, set the three paths, and set the CI/CD variables
# RMTFEAT_URL (a git URL of rmtfeat) and RMTFEAT_REF (a tag or branch of it).
features:
  image: golang:1.26
  variables:
    MODEL: models/backbone.onnx
    DATA: data/check
    BASELINE: baseline.json
    # GitLab caches only what lies in the project's folder.
    RMTFEAT_CACHE: $CI_PROJECT_DIR/.cache/rmtfeat
    GOMODCACHE: $CI_PROJECT_DIR/.cache/go-modules
    GOCACHE: $CI_PROJECT_DIR/.cache/go-build
    GOFLAGS: -modcacherw
  # Cached features are keyed by content, so one key serves every commit.
  cache:
    key: rmtfeat
    paths: [.cache/]
    when: always
  script:
    - git clone --depth 1 --branch "$RMTFEAT_REF" "$RMTFEAT_URL" .rmtfeat-source
    - go -C .rmtfeat-source install ./cmd/rmtfeat
    - rmtfeat check --baseline "$BASELINE" --model "$MODEL" --data "$DATA" --junit rmtfeat-report/junit.xml
  artifacts:
    when: always
    paths: [rmtfeat-report/]
    reports:
      junit: rmtfeat-report/junit.xml

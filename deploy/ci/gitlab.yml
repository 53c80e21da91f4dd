# Include it from .gitlab-ci.yml, and add a pipeline schedule. It expects soak.yaml, a CMake project that builds its
# modules, and the variable HEAPSOAK_DEB with the address of heapsoak's package.
.heapsoak:
  image: debian:12
  variables:
    SOAK_TIME: 2h
    BISECT_TIME: 1h
    BUILD: cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build
  before_script:
    - apt-get update && apt-get install --yes cmake curl g++ git make
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
    - curl --fail --location --output /tmp/heapsoak.deb "$HEAPSOAK_DEB" && apt-get install --yes /tmp/heapsoak.deb
  # The runners must share their cache. `unprotect` lets merge requests read it, and so lets anyone who can push a
  # branch write it: it holds code that the nightly job runs.
  cache:
    key: heapsoak-history
    paths: [heapsoak-history]
    unprotect: true
    # A night that has failed is kept too, so that it can be accepted.
    when: always

heapsoak-nightly:
  extends: .heapsoak
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: heapsoak-history
  timeout: 3h
  script:
    - sh -c "$BUILD"
    - heapsoak run soak.yaml --duration "$SOAK_TIME" --history heapsoak-history --listen off
  after_script:
    - mkdir night && cp heapsoak-history/latest/report.* heapsoak-history/latest/junit.xml night
    - heapsoak prune heapsoak-history --keep 14
  artifacts:
    when: always
    paths: [night]
    reports: {junit: night/junit.xml}

# Its answer is the message of a failed test in the pipeline's summary.
heapsoak-bisect:
  extends: .heapsoak
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: on_failure
  needs: [heapsoak-nightly]
  timeout: 2h
  variables:
    GIT_DEPTH: "0"
  cache:
    policy: pull
  script:
    - heapsoak bisect soak.yaml --history heapsoak-history --build "$BUILD" --duration "$BISECT_TIME" --out bisection
  artifacts:
    when: always
    paths: [bisection/report.html, bisection/report.md]
    reports: {junit: bisection/junit.xml}

heapsoak-merge-request:
  extends: .heapsoak
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    policy: pull
  script:
    - sh -c "$BUILD"
    - >-
      heapsoak run soak.yaml --checks budget,regression --calls 200
      --history heapsoak-history --require-baseline --no-store --no-rerun --out gate --listen off
  artifacts:
    when: always
    paths: [gate/report.html]
    reports: {junit: gate/junit.xml}

heapsoak-accept:
  extends: .heapsoak
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: manual
      allow_failure: true
  needs: []
  resource_group: heapsoak-history
  script:
    - heapsoak accept heapsoak-history

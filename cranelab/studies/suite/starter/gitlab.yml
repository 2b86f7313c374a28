# Set the CI/CD variable CRANELAB_SOURCE, such as git+https://example.com/cranelab.git@COMMIT
cranelab:
  image: python:3.11-bookworm
  variables:
    SUITE: suite
  before_script:
    - apt-get update && apt-get install -y libegl1 libgl1 libegl-mesa0 libgl1-mesa-dri
    - pip install "${CRANELAB_SOURCE:?set this variable to git+URL@COMMIT of cranelab}"
  script:
    # With `parallel: N` on this job, each copy takes its share of the cases.
    - cranelab suite "$SUITE" --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" --out results
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml

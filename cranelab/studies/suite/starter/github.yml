name: cranelab
on: [push, pull_request]
permissions:
  contents: read
jobs:
  suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      SUITE: suite
      # A repository variable, such as git+https://example.com/cranelab.git@COMMIT
      CRANELAB_SOURCE: ${{ vars.CRANELAB_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install OpenGL
        run: sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libegl-mesa0 libgl1-mesa-dri
      - name: Install cranelab
        run: pip install "${CRANELAB_SOURCE:?set this variable to git+URL@COMMIT of cranelab}"
      - name: Run the suite
        run: cranelab suite "$SUITE" --out results
      - name: Show the summary
        if: always()
        run: test ! -f results/summary.md || cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: cranelab-results
          path: results

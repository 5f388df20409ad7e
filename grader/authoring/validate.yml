name: validate

on: [push, pull_request]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - name: Install Octave, if a lab takes MATLAB
        run: |
          if [ -d reference/matlab ]; then
            sudo apt-get update && sudo apt-get install -y --no-install-recommends octave
          fi
      - name: Install the grader, and the libraries in requirements.txt
        run: |
          python -m pip install .github/labgrader-*.whl
          if [ -f requirements.txt ]; then python -m pip install -r requirements.txt; fi
      - run: grader validate --course .

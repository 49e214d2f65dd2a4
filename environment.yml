# Run `conda env create` in this folder. The packages come from the lock file, so there is one list.
name: driftbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - make
  - pip:
      - --requirement requirements.lock
      - --editable .

# micromamba create -f environment.yml     (or conda env create -f environment.yml), in the checkout
name: worldchat
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  # Snakemake is not on conda-forge, so the pinned packages come through pip.
  - pip:
      - --constraint constraints.txt
      - .

# For `snakemake --sdm conda`; make.py writes it. Jobs take worldchat's own code from the workflow's folder.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - numpy==2.5.5 ; python_full_version >= '3.12'
      - pandas==3.1.2
      - pyarrow==27.0.0
      - scipy==1.18.1 ; python_full_version >= '3.12'
      - matplotlib==3.11.2
      - scikit-learn==1.10.0 ; python_full_version >= '3.12'
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - jinja2==3.1.6
      - markupsafe==3.0.4
      - threadpoolctl==3.8.0
      - chardet==7.8.0
      - xopen==2.1.0
      - python-dateutil==4.0.0
      - openpyxl==3.1.5
      - lemminflect==0.2.3
      - tzdata==2026.6
      - onnxruntime==1.32.0
      - tokenizers==1.0.1
      - huggingface-hub==2.8.0
      - filelock==4.7.0

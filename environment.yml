# `./run` builds this for you. With conda: `conda env create -f environment.yml`.
name: spotting
channels:
  - conda-forge
dependencies:
  - python=3.13  # Detectron2 has no build for a newer one
  - detectron2=0.6
  - pytorch=2.9  # its build for 3.13 needs this one
  - pip
  - pip:
      - av==19.2.0
      - fonttools==4.69.1
      - motmetrics==1.4.0
      - numpy==2.6.0
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - opencv-python-headless==5.1.0.95
      - pillow==13.1.0
      - rapidfuzz==4.1.0
      - scipy==1.18.1
      - shapely==2.2.0
      - timm==1.1.0
      - build==1.6.1
      - import-linter==2.18
      - ipykernel==7.4.0
      - mypy==2.5.0
      - nbclient==0.11.0
      - playwright==1.66.1
      - pytest==9.2.0
      - ruff==0.17.8
      - --editable=.

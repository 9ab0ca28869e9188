# The paper's pre-training. paper-semantic.yaml comes before it, and paper.yaml after.
_BASE_: paper.yaml
MODEL:
  START_FROM:
    - [output/commuspotter-semantic/model_final.pth, backbone]
    - [output/commuspotter-semantic/model_final.pth, semantic]
DATASETS:
  TRAIN: [synthtext_train]
  TEST: []
SYNTHESIS:
  SHARE: 0.0
SOLVER:
  BASE_LR: 0.01
  MAX_ITER: 270000
  STEPS: [90000, 180000]
OUTPUT_DIR: output/commuspotter-pretrain

# Pre-trains Eq. 9-12 and the backbone on the pixel masks of synthetic scenes.
# The paper gives no recipe for this stage.
_BASE_: paper.yaml
MODEL:
  START_FROM: []
  COMMUSPOTTER:
    PRETRAIN_SEMANTICS: true
DATASETS:
  TRAIN: [icdar2015_train, totaltext_train]  # only as backgrounds
  TEST: []
INPUT:
  CROP_SIZE: 512
SYNTHESIS:
  SHARE: 1.0
SOLVER:
  BASE_LR: 0.01
  MAX_ITER: 20000
  STEPS: [15000]
OUTPUT_DIR: output/commuspotter-semantic

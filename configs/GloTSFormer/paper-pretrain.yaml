# The paper's pre-training: each step is one photo under a moving camera, a pseudo-track.
_BASE_: paper.yaml
MODEL:
  START_FROM: []
DATASETS:
  TRAIN: [cocotext_train]
  TEST: []
SOLVER:
  MAX_ITER: 180000
OUTPUT_DIR: output/glotsformer-pretrain

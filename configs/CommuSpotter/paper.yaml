# The paper's architecture and fine-tuning. paper-semantic.yaml and paper-pretrain.yaml come first.
_BASE_: ../base.yaml
MODEL:
  META_ARCHITECTURE: CommuSpotter
  START_FROM: [[output/commuspotter-pretrain/model_final.pth, ""]]
  READING:
    READERS: [AttentionReader, CharacterMapReader]
  ANCHOR_GENERATOR:
    SIZES: [[32], [64], [128], [256], [512]]
    OFFSET: 0.5
  RPN:
    IN_FEATURES: [p2, p3, p4, p5, p6]
    PRE_NMS_TOPK_TRAIN: 2000
    POST_NMS_TOPK_TRAIN: 1000
    PRE_NMS_TOPK_TEST: 5000
  ROI_HEADS:
    IN_FEATURES: [p2, p3, p4, p5]
    NUM_CLASSES: 1
  ROI_BOX_HEAD:
    NAME: FastRCNNConvFCHead
    POOLER_RESOLUTION: 7
    NUM_FC: 2
DATASETS:
  TRAIN: [icdar2013_train, icdar2015_train, totaltext_train, scut_train]
  TEST: [icdar2015_test, totaltext_test]
SYNTHESIS:
  SHARE: 0.2  # only these samples have character boxes and pixel masks
SOLVER:
  IMS_PER_BATCH: 8
  BASE_LR: 0.001
  WEIGHT_DECAY: 0.001
  MAX_ITER: 90000
  STEPS: []
TEST:
  PROTOCOLS: [detection, deteval, end-to-end]
  LEXICONS:
    - [icdar2015_test, strong-extended]
    - [icdar2015_test, weak-extended]
    - [icdar2015_test, generic-extended]
    - [totaltext_test, full]
  WEIGHTED_LEXICONS: true
OUTPUT_DIR: output/commuspotter

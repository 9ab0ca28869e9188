# commuspotter-s, and the last stage of its training.
_BASE_: ../base-small.yaml
MODEL:
  META_ARCHITECTURE: CommuSpotter
  FROZEN: [backbone.bottom_up.stages.0, strip_encoder]
  START_FROM:
    - [output/commuspotter-s-detector/model_final.pth, ""]
    - [output/strips/model_final.pth, strip_encoder]
    - [output/strips/model_final.pth, readers]
    - [output/refiner/model_final.pth, refiner]
  READING:
    READERS: [AttentionReader, CharacterMapReader]
    WORDS_PER_IMAGE: 1.5
  REFINER:
    OUTLINES_PER_IMAGE: 4.0
  WORDS:
    READING_WEIGHT: 0.2
    SUSPICION: 2.0
    LANGUAGE_WEIGHT: 0.6
    MIN_SCORE: 0.6
    CALIBRATION: [0.359, 0.497, -1.338]
  TRACKER:
    WEAK_SCORE: 0.5
  ANCHOR_GENERATOR:
    SIZES: [[20, 32], [50, 76], [110, 160]]
    ASPECT_RATIOS: [[0.22, 0.5, 1.2]]
    OFFSET: 0.5
  RPN:
    IN_FEATURES: [p3, p4, p5]
    CONV_DIMS: [48]
    IOU_THRESHOLDS: [0.35, 0.55]
    BATCH_SIZE_PER_IMAGE: 256
    LOSS_WEIGHT: 4.0
    PRE_NMS_TOPK_TRAIN: 100
    POST_NMS_TOPK_TRAIN: 48
    PRE_NMS_TOPK_TEST: 20000
    POST_NMS_TOPK_TEST: 3000
    NMS_THRESH: 0.6
  ROI_HEADS:
    IN_FEATURES: [p3, p4, p5]
    NUM_CLASSES: 1
    BATCH_SIZE_PER_IMAGE: 24
    POSITIVE_FRACTION: 0.5
    IOU_THRESHOLDS: [0.5]
  ROI_BOX_HEAD:
    NAME: FastRCNNConvFCHead
    POOLER_RESOLUTION: 7
    NUM_FC: 2
    FC_DIM: 128
  COMMUSPOTTER:
    INNER_CHANNELS: 24
    SEMANTIC_CHANNELS: 12
    MIN_OBJECTNESS: 0.5
    RECOGNITION:
      IN_FEATURES: [p3, p4]
      ROIS_PER_IMAGE: 2.5
      MASK_CHANNELS: 32
      MASK_STRIDE: [2, 4]
SYNTHESIS:
  SHARE: 0.15
SOLVER:
  BASE_LR: 0.0004
  LR_FACTORS: [[backbone.bottom_up, 0.5], [readers, 0.15], [recognition.roi_join, 0.5], [refiner, 0.25]]
  MAX_ITER: 1300
  DECAY_SHARE: 1.0
TEST:
  DETECTIONS_PER_IMAGE: 3000  # for each tile
OUTPUT_DIR: output/commuspotter-s

# Learns to find words. small.yaml adds reading and association.
_BASE_: small.yaml
MODEL:
  READING:
    WORDS_PER_IMAGE: 0.0
  REFINER:
    OUTLINES_PER_IMAGE: 0.0
  FROZEN: [backbone.bottom_up.stages.0.0, backbone.bottom_up.stages.0.1, strip_encoder, readers]
  START_FROM:
    - [output/strips/model_final.pth, strip_encoder]
    - [output/strips/model_final.pth, readers]
INPUT:
  CLIP_LENGTH: 1
SOLVER:
  IMS_PER_BATCH: 8
  LR_FACTORS: [[backbone.bottom_up, 0.7]]
  MAX_ITER: 5000
OUTPUT_DIR: output/glotsformer-s-detector

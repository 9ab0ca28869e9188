# Learns to find words and their masks, on GloTSFormer's backbone. small.yaml adds reading.
_BASE_: small.yaml
MODEL:
  READING:
    WORDS_PER_IMAGE: 0.0
  REFINER:
    OUTLINES_PER_IMAGE: 0.0
  FROZEN: [backbone.bottom_up.stages.0, strip_encoder, readers]
  START_FROM:
    - [output/glotsformer-s-detector/model_final.pth, backbone]
    - [output/strips/model_final.pth, strip_encoder]
    - [output/strips/model_final.pth, readers]
SOLVER:
  BASE_LR: 0.002
  DECAY_SHARE: 0.6
  LR_FACTORS: [[backbone.bottom_up, 0.5]]
  MAX_ITER: 5500
OUTPUT_DIR: output/commuspotter-s-detector

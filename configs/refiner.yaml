# Trains the refiner, which both small models share. The rest of the model only serves to score it.
_BASE_: GloTSFormer/small.yaml
MODEL:
  START_FROM: [[output/glotsformer-s-detector/model_final.pth, ""]]
  REFINER:
    OUTLINES_PER_IMAGE: 8.0
    TRAINS_ALONE: true
INPUT:
  CLIP_LENGTH: 1
SYNTHESIS:
  SHARE: 0.25
SOLVER:
  IMS_PER_BATCH: 16
  BASE_LR: 0.004
  LR_FACTORS: []
  WEIGHT_DECAY: 0.05
  DECAY_SHARE: 0.8
  MAX_ITER: 15000
OUTPUT_DIR: output/refiner

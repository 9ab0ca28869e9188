# glotsformer-s, and the stage that joins its detector to its reader.
_BASE_: ../base-small.yaml
MODEL:
  META_ARCHITECTURE: GloTSFormer
  FROZEN: [backbone.bottom_up, strip_encoder]
  START_FROM:
    - [output/glotsformer-s-detector/model_final.pth, ""]
    - [output/strips/model_final.pth, strip_encoder]
    - [output/strips/model_final.pth, readers]
    - [output/refiner/model_final.pth, refiner]
  READING:
    READERS: [CtcReader]
    WORDS_PER_IMAGE: 3.0
  REFINER:
    OUTLINES_PER_IMAGE: 4.0
  WORDS:
    READING_WEIGHT: 0.2
    SUSPICION: 1.0
    LANGUAGE_WEIGHT: 0.6
    MIN_SCORE: 0.55
    CALIBRATION: [0.883, 0.498, -1.624]
  TRACKER:
    WEAK_SCORE: 0.45
  GLOTSFORMER:
    HEAD:
      CHANNELS: 48
    ROI_CHANNELS: 48
    ASSOCIATION:
      CHANNELS: 128
      HEADS: 4
INPUT:
  CLIP_LENGTH: 3
SYNTHESIS:
  SHARE: 0.1
SOLVER:
  IMS_PER_BATCH: 12
  LR_FACTORS: [[backbone, 0.1], [head, 0.1], [readers, 0.03], [roi_join, 0.1], [refiner, 0.05]]
  MAX_ITER: 1500
OUTPUT_DIR: output/glotsformer-s

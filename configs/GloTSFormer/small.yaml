# glotsformer-s, and the stage that joins its detector to its reader.
_BASE_: ../base-small.yaml
MODEL:
  META_ARCHITECTURE: GloTSFormer
  FROZEN: [backbone.bottom_up, strip_encoder]
  START_FROM:
    - [output/glotsformer-s-detector/model_final.pth, ""]
    - [output/strips/model_final.pth, strip_encoder]
    - [output/strips/model_final.pth, readers]
  READING:
    READERS: [CtcReader]
    WORDS_PER_IMAGE: 3.0
  WORDS:
    READING_WEIGHT: 0.1
    MIN_SCORE: 0.7
    CALIBRATION: [1.835, 0.655, -3.689]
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
  LR_FACTORS: [[backbone, 0.1], [head, 0.1], [readers, 0.03], [roi_join, 0.1]]
  MAX_ITER: 1500
OUTPUT_DIR: output/glotsformer-s

# GloTSFormer/small-association.yaml comes after this.
_BASE_: glotsformer-detector.yaml
MODEL:
  FROZEN: [backbone.bottom_up, strip_encoder]
  START_FROM:
    - [output/gpu/glotsformer-detector/model_final.pth, ""]
    - [output/gpu/strips/model_final.pth, strip_encoder]
    - [output/gpu/strips/model_final.pth, readers]
  READING:
    WORDS_PER_IMAGE: 3.0
INPUT:
  CLIP_LENGTH: 3
SYNTHESIS:
  SHARE: 0.3
SOLVER:
  IMS_PER_BATCH: 72
  BASE_LR: 0.002
  LR_FACTORS: [[backbone, 0.03], [head, 0.03], [readers, 0.02], [roi_join, 0.05]]
  WARMUP_ITERS: 20
  MAX_ITER: 500
OUTPUT_DIR: output/gpu/glotsformer

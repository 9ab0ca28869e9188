_BASE_: commuspotter-detector.yaml
MODEL:
  FROZEN: [backbone.bottom_up.stages.0, strip_encoder]
  START_FROM:
    - [output/gpu/commuspotter-detector/model_final.pth, ""]
    - [output/gpu/strips/model_final.pth, strip_encoder]
    - [output/gpu/strips/model_final.pth, readers]
  READING:
    WORDS_PER_IMAGE: 1.5
  COMMUSPOTTER:
    LOSS_WEIGHTS:
      DELTA: 0.25
SYNTHESIS:
  SHARE: 0.25
SOLVER:
  BASE_LR: 0.0002
  LR_FACTORS: [[backbone.bottom_up, 0.35], [readers, 0.2]]
  WARMUP_ITERS: 20
  DECAY_SHARE: 1.0
  MAX_ITER: 300
OUTPUT_DIR: output/gpu/commuspotter

_BASE_: ../CommuSpotter/small-detector.yaml
MODEL:
  START_FROM:
    - [commuspotter-s, ""]
    - [output/gpu/glotsformer-detector/model_final.pth, backbone]
  RPN:
    POST_NMS_TOPK_TRAIN: 64
  ROI_HEADS:
    BATCH_SIZE_PER_IMAGE: 32
  COMMUSPOTTER:
    RECOGNITION:
      ROIS_PER_IMAGE: 4.0
    LOSS_WEIGHTS:
      BETA: 2.0
INPUT:
  CROP_SIZE: 320
  MOSAIC: 3
DATALOADER:
  NUM_WORKERS: 13
  CACHE_MB: 8000
  REPLAY_BATCHES: 150
DATASETS:
  RATIOS: [11, 9]
SYNTHESIS:
  SHARE: 0.2
SOLVER:
  AMP:
    ENABLED: true
  WARMUP_ITERS: 100
  WEIGHT_DECAY: 0.05
  CHECKPOINT_PERIOD: 1000
  IMS_PER_BATCH: 144
  BASE_LR: 0.0025
  LR_FACTORS: [[backbone.bottom_up, 0.35]]
  DECAY_SHARE: 0.8
  MAX_ITER: 6000
OUTPUT_DIR: output/gpu/commuspotter-detector

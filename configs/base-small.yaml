_BASE_: base.yaml
MODEL:
  TIMM:
    NAME: mobilenetv4_conv_small.e2400_r224_in1k
    STAGES: [[conv_stem, bn1, blocks.0, blocks.1], [blocks.2], [blocks.3]]
  FPN:
    IN_FEATURES: [res3, res4, res5]
    OUT_CHANNELS: 48
    NORM: BN
  STRIP_ENCODER:
    ENABLED: true
  REFINER:
    ENABLED: true
  COMMUSPOTTER:  # here because strips.yaml pre-trains this decoder
    DECODER:
      ATTENTION: 96
      HIDDEN: 192
      MAX_LENGTH: 0
INPUT:
  CROP_SIZE: 256
  SCALES:
    MAX_PIXELS: 8000000
    LARGEST_WORD: 230
    SMALLEST_WORD: 64
DATALOADER:
  NUM_WORKERS: 1
  CACHE_MB: 5000
SOLVER:
  OPTIMIZER: Muon
  LR_SCHEDULER_NAME: HoldThenDecay
  IMS_PER_BATCH: 8
  BASE_LR: 0.002
  WARMUP_ITERS: 50
  WEIGHT_DECAY: 0.1
  CHECKPOINT_PERIOD: 250

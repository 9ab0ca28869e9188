# The configs in this folder are the small models' stages, sized for one GPU and 16 cores.
_BASE_: ../strips.yaml
MODEL:
  READING:
    READERS: [AttentionReader, CharacterMapReader, CtcReader]  # CTC waits for the GPU, so it is last
  START_FROM:
    - [commuspotter-s, strip_encoder]
    - [commuspotter-s, readers.AttentionReader]
    - [commuspotter-s, readers.CharacterMapReader]
    - [glotsformer-s, readers.CtcReader]
INPUT:
  STRIP_GROUP: 2048
DATALOADER:
  NUM_WORKERS: 14
  REPLAY_BATCHES: 1200
SYNTHESIS:
  SHARE: 0.9
SOLVER:
  AMP:
    ENABLED: true
  WARMUP_ITERS: 100
  WEIGHT_DECAY: 0.05
  CHECKPOINT_PERIOD: 1000
  IMS_PER_BATCH: 2048
  BASE_LR: 0.003
  DECAY_SHARE: 0.8
  MAX_ITER: 10000
OUTPUT_DIR: output/gpu/strips

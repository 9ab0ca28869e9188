_BASE_: base-small.yaml
MODEL:
  META_ARCHITECTURE: StripReader
  READING:
    READERS: [CtcReader, AttentionReader, CharacterMapReader]
SYNTHESIS:
  SHARE: 0.85
SOLVER:
  IMS_PER_BATCH: 96
  BASE_LR: 0.004
  MAX_ITER: 6600
TEST:
  BEST_SCORE: word_accuracy
OUTPUT_DIR: output/strips

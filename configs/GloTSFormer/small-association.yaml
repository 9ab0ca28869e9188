# The last stage of glotsformer-s: the embeddings and the association Transformer, on clips.
_BASE_: small.yaml
MODEL:
  FROZEN: [backbone, head, strip_encoder, roi_encoder, roi_join, readers, task_weights]
  START_FROM:
    - [output/glotsformer-s/model_final.pth, ""]
  READING:
    WORDS_PER_IMAGE: 5.0
  REFINER:
    OUTLINES_PER_IMAGE: 0.0
  GLOTSFORMER:
    ASSOCIATION:
      SHORTENED_SHARE: 0.25
INPUT:
  CLIP_LENGTH: 4
  CLIP_SPAN: 16
DATASETS:
  OWN:  # from benchmarks/tracking/make_clips.py
    icdar2015_clips: datasets/clips/icdar2015_train
    totaltext_clips: datasets/clips/totaltext_train
    word_clips: datasets/clips/words_train
  TRAIN: [icdar2015_train, totaltext_train, icdar2015_clips, totaltext_clips, word_clips]
  RATIOS: [3, 2, 1.5, 0.5, 2]
  TEST: []
SOLVER:
  IMS_PER_BATCH: 16
  LR_FACTORS: []
  BASE_LR: 0.002
  DECAY_SHARE: 0.9
  MAX_ITER: 2200
OUTPUT_DIR: output/glotsformer-s-association

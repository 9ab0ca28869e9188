# Table 1's ICDAR 2013 row, and Table 3.
_BASE_: paper.yaml
DATASETS:
  TRAIN: [icdar2013_video_train]
  TEST: [icdar2013_video_test]
OUTPUT_DIR: output/glotsformer-icdar2013

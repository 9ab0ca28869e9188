# Table 1's Minetto row, for --eval-only: that dataset has no training split.
_BASE_: paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
DATASETS:
  TEST: [minetto_test]
OUTPUT_DIR: output/glotsformer-minetto

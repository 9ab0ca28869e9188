# Fine-tunes commuspotter-s on your own photos. docs/own-data.md explains.
_BASE_: CommuSpotter/small.yaml
MODEL:
  WEIGHTS: commuspotter-s
DATASETS:
  OWN:
    mine:  # the labelled folder, or [LABELS, PICTURES]
  TRAIN: [mine_train]
  TEST: [mine_val]
  RATIOS: []
SYNTHESIS:
  SHARE: 0.0  # synthetic scenes need fonts and word lists
SOLVER:
  BASE_LR: 0.0002
  MAX_ITER: 400
TEST:
  EVAL_PERIOD: 100
OUTPUT_DIR: output/fine-tune

# Table 5: "w. L1". For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    DISTANCE: l1
OUTPUT_DIR: output/glotsformer-distance-l1

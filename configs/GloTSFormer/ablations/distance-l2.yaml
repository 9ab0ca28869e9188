# Table 5: "w. L2". For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    DISTANCE: l2
OUTPUT_DIR: output/glotsformer-distance-l2

# Table 5: "w/o. distance" and "w. P". For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    DISTANCE: none
OUTPUT_DIR: output/glotsformer-distance-none

# Table 5: "w. W". For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    APPEARANCE: false
OUTPUT_DIR: output/glotsformer-position-only

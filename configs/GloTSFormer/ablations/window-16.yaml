# Table 4: a window of 16. For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    WINDOW: 16
OUTPUT_DIR: output/glotsformer-window-16

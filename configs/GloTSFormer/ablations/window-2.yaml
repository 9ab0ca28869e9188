# Table 4: a window of 2. For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    WINDOW: 2
OUTPUT_DIR: output/glotsformer-window-2

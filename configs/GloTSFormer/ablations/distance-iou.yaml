# Table 5: "w. IoU". For --eval-only.
_BASE_: ../paper.yaml
MODEL:
  WEIGHTS: output/glotsformer/model_final.pth
  TRACKER:
    DISTANCE: iou
OUTPUT_DIR: output/glotsformer-distance-iou

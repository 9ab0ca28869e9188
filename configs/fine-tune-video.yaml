# Fine-tunes glotsformer-s on your own videos. docs/own-data.md explains.
_BASE_: GloTSFormer/small.yaml
MODEL:
  WEIGHTS: glotsformer-s
DATASETS:
  OWN:
    mine:  # a video beside its ICDAR XML, or a folder of them
  TRAIN: [mine]  # with several videos: [mine_train], and TEST [mine_val]
  TEST: []
  RATIOS: []
SYNTHESIS:
  SHARE: 0.0  # synthetic scenes need fonts and word lists
SOLVER:
  BASE_LR: 0.0005
  MAX_ITER: 400
TEST:
  BEST_SCORE: video_tracking/MOTA
OUTPUT_DIR: output/fine-tune-video

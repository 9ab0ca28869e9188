# The paper's architecture, and its fine-tuning after paper-pretrain.yaml: 16 frames of one clip a
# step. It gives no optimiser or schedule.
_BASE_: ../base.yaml
MODEL:
  META_ARCHITECTURE: GloTSFormer
  START_FROM: [[output/glotsformer-pretrain/model_final.pth, ""]]
  TIMM:
    STAGES: [[conv1, bn1, act1, maxpool, layer1, layer2], [layer3], [layer4]]
  FPN:
    IN_FEATURES: [res3, res4, res5]
  READING:
    READERS: [CtcReader]
  TRACKER:  # without our additions
    MOTION: false
    WEAK_SCORE: 0.0
    LEEWAY: 0.0
    MAX_GAP: 0.0
    MEMORY: 0.0
    CUTS: false
    TEXT_CHANGES: false
    MIN_EVIDENCE: 0.0
    WHOLE_TRACK: false
    REREADS: 0
DATASETS:
  TRAIN: [icdar2015_video_train]
  TEST: [icdar2015_video_test]
INPUT:
  CLIP_LENGTH: 16
SOLVER:
  OPTIMIZER: AdamW
  IMS_PER_BATCH: 16
  BASE_LR: 0.0001
  WEIGHT_DECAY: 0.05
  LR_SCHEDULER_NAME: WarmupCosineLR
  MAX_ITER: 30000
TEST:
  PROTOCOLS: [detection, end-to-end, video-detection, video-tracking, video-spotting]
  BEST_SCORE: video_tracking/MOTA
OUTPUT_DIR: output/glotsformer

# The paper's architecture and batch: 16 frames of one clip. It gives no optimiser or schedule.
_BASE_: ../base.yaml
MODEL:
  META_ARCHITECTURE: GloTSFormer
  TIMM:
    STAGES: [[conv1, bn1, act1, maxpool, layer1, layer2], [layer3], [layer4]]
  FPN:
    IN_FEATURES: [res3, res4, res5]
  READING:
    READERS: [CtcReader]
  TRACKER:  # without our additions
    MOTION: false
    WEAK_SCORE: 0.0
    MAX_GAP: 0.0
    MEMORY: 0.0
    CUTS: false
    TEXT_CHANGES: false
    MIN_EVIDENCE: 0.0
    WHOLE_TRACK: false
INPUT:
  CLIP_LENGTH: 16
SOLVER:
  OPTIMIZER: AdamW
  IMS_PER_BATCH: 16
  BASE_LR: 0.0001
  WEIGHT_DECAY: 0.05
  LR_SCHEDULER_NAME: WarmupCosineLR
  MAX_ITER: 90000
OUTPUT_DIR: output/glotsformer

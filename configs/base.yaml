VERSION: 2
MODEL:
  BACKBONE:
    NAME: build_timm_fpn_backbone
  FPN:
    IN_FEATURES: [res2, res3, res4, res5]
INPUT:
  MIN_SIZE_TEST: 0  # the models scale a picture themselves, and cut strips from the original
DATASETS:
  TRAIN: [icdar2015_train, totaltext_train]
  TEST: [icdar2015_val, totaltext_val]

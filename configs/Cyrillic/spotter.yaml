# Puts the reader from strips.yaml into glotsformer-s, and fits the tracking embeddings to it.
_BASE_: ../GloTSFormer/small.yaml
MODEL:
  ALPHABET: "0123456789АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯабвгдеёжзийклмнопрстуфхцчшщъыьэюя!\"%'()*+,-./:;?"
  WORDS:
    LANGUAGE_WEIGHT: 0.0  # the letter model knows only Latin script
  FROZEN: [backbone, head, strip_encoder]
  START_FROM:
    - [glotsformer-s, ""]
    - [output/cyrillic-strips/model_final.pth, strip_encoder]
    - [output/cyrillic-strips/model_final.pth, readers]
DATASETS:
  TRAIN: [icdar2015_train]  # only as backgrounds
  TEST: [cyrillic_test]
  OWN: {cyrillic_test: datasets/cyrillic/test}
SYNTHESIS:
  SHARE: 1.0
  FONTS: cyrillic/fonts
  WORDS: cyrillic/words
SOLVER:
  IMS_PER_BATCH: 12
  BASE_LR: 0.001
  WARMUP_ITERS: 10
  DECAY_SHARE: 1.0
  MAX_ITER: 150
OUTPUT_DIR: output/cyrillic

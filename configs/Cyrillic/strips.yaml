# Teaches glotsformer-s's reader Russian, on synthetic words. spotter.yaml comes next.
_BASE_: ../strips.yaml
MODEL:
  WEIGHTS: glotsformer-s
  ALPHABET: "0123456789АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯабвгдеёжзийклмнопрстуфхцчшщъыьэюя!\"%'()*+,-./:;?"
  READING:
    READERS: [CtcReader]
DATASETS:
  TRAIN: [icdar2015_train]  # only as backgrounds
  TEST: [cyrillic_test]
  OWN: {cyrillic_test: datasets/cyrillic/test}
SYNTHESIS:
  SHARE: 1.0
  FONTS: cyrillic/fonts
  WORDS: cyrillic/words
SOLVER:
  IMS_PER_BATCH: 48
  BASE_LR: 0.002
  LR_FACTORS: [[readers.CtcReader.classifier, 4.0]]  # most of its rows are new
  DECAY_SHARE: 0.8
  MAX_ITER: 2400
OUTPUT_DIR: output/cyrillic-strips

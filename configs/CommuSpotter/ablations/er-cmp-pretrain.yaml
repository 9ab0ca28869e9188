# Comes before er-cmp.yaml.
_BASE_: ../paper-pretrain.yaml
MODEL:
  START_FROM: []
  COMMUSPOTTER:
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-er-cmp-pretrain

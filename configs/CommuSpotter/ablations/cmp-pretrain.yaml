# Comes before cmp.yaml.
_BASE_: ../paper-pretrain.yaml
MODEL:
  START_FROM: []
  COMMUSPOTTER:
    EXTENSIVE_REPRESENTATION: false
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-cmp-pretrain

# Comes before baseline.yaml.
_BASE_: ../paper-pretrain.yaml
MODEL:
  START_FROM: []
  COMMUSPOTTER:
    EXTENSIVE_REPRESENTATION: false
    CONVERSATION: false
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-baseline-pretrain

# Comes before er.yaml.
_BASE_: ../paper-pretrain.yaml
MODEL:
  START_FROM: []
  COMMUSPOTTER:
    CONVERSATION: false
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-er-pretrain

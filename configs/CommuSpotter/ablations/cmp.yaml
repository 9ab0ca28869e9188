# Tables 2 and 3: "w/CM-P" without ER.
_BASE_: ../paper.yaml
MODEL:
  START_FROM: [[output/commuspotter-cmp-pretrain/model_final.pth, ""]]
  COMMUSPOTTER:
    EXTENSIVE_REPRESENTATION: false
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-cmp

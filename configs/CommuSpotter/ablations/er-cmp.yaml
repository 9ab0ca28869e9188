# Tables 2 and 3: "w/CM-P" with ER.
_BASE_: ../paper.yaml
MODEL:
  START_FROM: [[output/commuspotter-er-cmp-pretrain/model_final.pth, ""]]
  COMMUSPOTTER:
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-er-cmp

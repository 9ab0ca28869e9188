# Tables 2 and 3: "E2E-baseline".
_BASE_: ../paper.yaml
MODEL:
  START_FROM: [[output/commuspotter-baseline-pretrain/model_final.pth, ""]]
  COMMUSPOTTER:
    EXTENSIVE_REPRESENTATION: false
    CONVERSATION: false
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-baseline

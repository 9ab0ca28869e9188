# Tables 2 and 3: "w/ER".
_BASE_: ../paper.yaml
MODEL:
  START_FROM: [[output/commuspotter-er-pretrain/model_final.pth, ""]]
  COMMUSPOTTER:
    CONVERSATION: false
    SEMANTIC_EXPERTISE: false
OUTPUT_DIR: output/commuspotter-er

# Table 5: "w/o. semantic".
_BASE_: ../paper.yaml
MODEL:
  START_FROM: [[output/glotsformer-no-semantics-pretrain/model_final.pth, ""]]
  GLOTSFORMER:
    ASSOCIATION:
      SEMANTIC_EMBEDDINGS: false
OUTPUT_DIR: output/glotsformer-no-semantics

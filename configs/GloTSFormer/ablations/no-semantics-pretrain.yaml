# Comes before no-semantics.yaml.
_BASE_: ../paper-pretrain.yaml
MODEL:
  GLOTSFORMER:
    ASSOCIATION:
      SEMANTIC_EMBEDDINGS: false
OUTPUT_DIR: output/glotsformer-no-semantics-pretrain

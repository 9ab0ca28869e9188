# Comes before self-attention.yaml.
_BASE_: ../paper-pretrain.yaml
MODEL:
  GLOTSFORMER:
    ASSOCIATION:
      SELF_ATTENTION: true
OUTPUT_DIR: output/glotsformer-self-attention-pretrain

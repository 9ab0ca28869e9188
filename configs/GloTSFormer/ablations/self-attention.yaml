# Table 5: "w. self-attn".
_BASE_: ../paper.yaml
MODEL:
  START_FROM: [[output/glotsformer-self-attention-pretrain/model_final.pth, ""]]
  GLOTSFORMER:
    ASSOCIATION:
      SELF_ATTENTION: true
OUTPUT_DIR: output/glotsformer-self-attention

"""The global association Transformer, Eq. 1-4."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class AttentionLayer(nn.Module):
    """Multi-head attention, then perhaps a feed-forward block; each is residual and normalised.

    Written out because `nn.MultiheadAttention` exports with its sequence lengths fixed.
    """

    def __init__(self, channels: int, heads: int, feeds_forward: bool = True) -> None:
        super().__init__()
        self.head_shape = (heads, channels // heads)
        self.query, self.value, self.output = (nn.Linear(channels, channels) for _ in range(3))
        self.key = nn.Linear(channels, channels, bias=False)  # the softmax would cancel a bias
        self.feed_forward = None
        if feeds_forward:
            self.feed_forward = nn.Sequential(
                nn.Linear(channels, 2 * channels), nn.ReLU(), nn.Linear(2 * channels, channels)
            )
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(1 + feeds_forward))

    def forward(self, queries: Tensor, memory: Tensor) -> Tensor:
        query, key, value = (
            projected.reshape(1, -1, *self.head_shape).transpose(1, 2)
            for projected in (self.query(queries), self.key(memory), self.value(memory))
        )
        attended = F.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        queries = self.norms[0](queries + self.output(attended))
        return self.norms[1](queries + self.feed_forward(queries)) if self.feed_forward else queries


class AssociationTransformer(nn.Module):
    def __init__(
        self, *, embedding_size: int, channels: int, heads: int, self_attention: bool = False
    ) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(embedding_size, channels), nn.LayerNorm(channels))
        self.encoder = AttentionLayer(channels, heads)
        self.decoder = AttentionLayer(channels, heads)
        self.self_attention = AttentionLayer(channels, heads, False) if self_attention else None
        self.scale = channels**-0.5

    def forward(self, queries: Tensor, pool: Tensor) -> Tensor:
        """(N, M) logits that each of N words is the same as each of the pool's M."""
        pool = self.project(pool)
        memory = self.encoder(pool, pool)  # Eq. 1
        queries = self.project(queries)
        if self.self_attention:
            queries = self.self_attention(queries, queries)
        return self.decoder(queries, memory) @ memory.T * self.scale  # Eq. 2


def association_loss(logits: Tensor, frames: Tensor, track_ids: Tensor) -> Tensor:
    """Eq. 3 and 4, as a mean over every word and frame, from the (M, M) logits of a clip.

    In a frame that lacks the word's track, the right answer is a logit fixed at zero.
    """
    same_track = track_ids[:, None] == track_ids
    losses = []
    for frame in frames.unique():
        here = frames == frame
        matches = same_track[:, here]
        answers = torch.where(matches.any(1), matches.int().argmax(1) + 1, 0)
        losses.append(F.cross_entropy(F.pad(logits[:, here].float(), (1, 0)), answers))
    return torch.stack(losses).mean()

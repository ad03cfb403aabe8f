"""DREAM (Yu et al. 2016), as El-Shaer, McKee and Hamdy (2024) use it: max pooling, two LSTM layers, tied scores."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextbasket_training.networks.prmnbr import WIDTH, logits_of
from nextbasket_training.networks.windows import WINDOW


class Dream(nn.Module):
    """Offers what `Prmnbr` does, with no correlation term."""

    known: Tensor

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.register_buffer("known", (torch.arange(rows) < rows - 1).float(), persistent=False)
        self.item_embedding = nn.Parameter(0.1 * torch.randn(rows, WIDTH))
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, batch_first=True)

    def forward(
        self,
        basket: Tensor,
        item_index: Tensor,
        near_basket: Tensor,
        near_index: Tensor,
        spread: Tensor,
        *,
        sequences: int = 1,
    ) -> Tensor:
        floor = -1e4
        vectors = torch.where(
            self.known[item_index, None] > 0, functional.embedding(item_index, self.item_embedding), floor
        )
        pooled = vectors.new_full((sequences * WINDOW, WIDTH), floor)
        pooled = pooled.scatter_reduce(0, basket[:, None].expand(-1, WIDTH), vectors, "amax")
        h, _ = self.lstm(torch.where(pooled > floor, pooled, 0).view(sequences, WINDOW, WIDTH))
        return functional.pad(h.reshape(-1, WIDTH), (0, 1), value=1.0)

    def output_table(self) -> Tensor:
        return functional.pad(self.item_embedding, (0, 1)) * self.known[:, None]

    def terms(self, states: Tensor, item_index: Tensor) -> tuple[Tensor, Tensor]:
        # BPR learns differences of logits only. The shift keeps the best items off the sigmoid's flat top.
        logits = logits_of(self.output_table(), item_index[:, None], states)[:, 0]
        scores = torch.sigmoid(logits - 8) * self.known[item_index]
        return scores, scores * 0

    def scores(self, states: Tensor) -> Tensor:
        """Logits, which rank as the scores of `terms` do."""
        return states @ self.output_table()[:-1].T

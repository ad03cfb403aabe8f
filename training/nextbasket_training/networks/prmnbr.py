"""PRMNBR (Sinha and Suvvari 2024). Equation numbers are the paper's; docs/models.md gives the readings."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextbasket.scoring.correlation import Neighbours
from nextbasket_training.networks.windows import WINDOW

WIDTH = 64


def denoised(x_times_c: Tensor, beta: Tensor) -> Tensor:
    """The second term of Eq. 1, CSB = x ⊙ w + ReLU(x C − |β|)."""
    return torch.relu(x_times_c - beta.abs())


def repeat_aware(baskets: Tensor, gamma: float) -> Tensor:
    """Eq. 2: RAB_j = Σ γ^(j − i + 1) x_i over i ≤ j, on shape (sequences, steps, any)."""
    steps = torch.arange(baskets.shape[1], device=baskets.device)
    return torch.tril(gamma ** (steps[:, None] - steps + 1.0)) @ baskets


def alpha_weighted(s: Tensor, w: Tensor, s_times_c: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Eq. 9: α (s ⊙ w + s C) + (1 − α) s, and its first term."""
    general = alpha * (s * w + s_times_c)
    return general + (1 - alpha) * s, general


def project(table: Tensor, basket: Tensor, item_index: Tensor, values: Tensor, baskets: int) -> Tensor:
    """Sparse baskets times a table, shape (baskets, width)."""
    if torch.compiler.is_exporting():  # an embedding bag would become a slow ONNX loop
        vectors = functional.embedding(item_index, table) * values[:, None]
        return vectors.new_zeros(baskets, WIDTH).index_add(0, basket, vectors)
    offsets = torch.searchsorted(basket, torch.arange(baskets, device=basket.device))
    return functional.embedding_bag(item_index, table, offsets, mode="sum", per_sample_weights=values)


def logits_of(table: Tensor, item_index: Tensor, states: Tensor) -> Tensor:
    """For items of shape (n, any), and n states."""
    return (states[:, None] @ functional.embedding(item_index, table).mT)[:, 0]


class Prmnbr(nn.Module):
    """Tables have one row more than there are items. It stands for any unknown item, and has no effect."""

    neighbour: Tensor
    neighbour_weight: Tensor
    known: Tensor

    def __init__(self, correlation: Neighbours, shares: Tensor, gamma: float, alpha: float) -> None:
        super().__init__()
        rows = len(correlation.weight)
        self.gamma, self.alpha = gamma, alpha
        self.register_buffer("neighbour", torch.from_numpy(correlation.item_index).long(), persistent=False)
        self.register_buffer("neighbour_weight", torch.from_numpy(correlation.weight), persistent=False)
        self.register_buffer("known", (torch.arange(rows) < rows - 1).float(), persistent=False)
        self.item_w = nn.Parameter(torch.ones(rows))
        self.item_correlation = nn.Parameter(0.15 * torch.randn(rows, WIDTH))
        self.item_repeat = nn.Parameter(0.15 * torch.randn(rows, WIDTH))
        self.item_output = nn.Parameter(0.1 * torch.randn(rows, WIDTH))
        self.item_bias = nn.Parameter(torch.logit(shares, eps=1e-6))
        self.beta = nn.Parameter(self.neighbour_weight.sum() / rows**2 + 1e-8)
        self.correlation_bias, self.repeat_bias = (nn.Parameter(torch.zeros(WIDTH)) for _ in range(2))
        self.correlation_lstm, self.repeat_lstm, self.joint_lstm = (
            nn.LSTM(WIDTH, WIDTH, batch_first=True) for _ in range(3)
        )
        self.dropout = nn.Dropout(0.2)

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
        """From the lines of x and the entries of x C, the state after each basket: (sequences × WINDOW, WIDTH + 1).

        A state ends in a 1, which picks up each item's bias.
        """
        baskets, shape = sequences * WINDOW, (sequences, WINDOW, WIDTH)
        x = self.known.index_select(0, item_index)
        own, near = x * self.item_w.index_select(0, item_index).abs(), denoised(spread, self.beta)  # Eq. 1
        by_correlation = project(self.item_correlation, basket, item_index, own, baskets).view(shape)
        by_correlation = by_correlation + project(self.item_correlation, near_basket, near_index, near, baskets).view(
            shape
        )
        # The projection is linear, so Eq. 2 can run on projected baskets.
        by_repeat = repeat_aware(project(self.item_repeat, basket, item_index, x, baskets).view(shape), self.gamma)
        correlation_embedding = self.dropout(torch.relu(by_correlation + self.correlation_bias))  # Eq. 3
        repeat_embedding = self.dropout(torch.relu(by_repeat + self.repeat_bias))  # Eq. 4
        h_correlation, _ = self.correlation_lstm(correlation_embedding)  # Eq. 5
        h_repeat, _ = self.repeat_lstm(repeat_embedding)  # Eq. 6
        h, _ = self.joint_lstm(h_correlation + h_repeat)  # Eq. 7
        return functional.pad(self.dropout(h).reshape(baskets, WIDTH), (0, 1), value=1.0)

    def output_table(self) -> Tensor:
        return torch.cat([self.item_output, self.item_bias[:, None]], dim=1) * self.known[:, None]

    def terms(self, states: Tensor, item_index: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 9 and its α-weighted term for some items, touching only them and their neighbours."""
        around = torch.cat([item_index[:, None], functional.embedding(item_index, self.neighbour)], dim=1)
        s = torch.sigmoid(logits_of(self.output_table(), around, states))  # Eq. 8
        s_times_c = (s[:, 1:] * functional.embedding(item_index, self.neighbour_weight)).sum(dim=1)
        known, w = self.known.index_select(0, item_index), self.item_w.index_select(0, item_index).abs()
        return alpha_weighted(s[:, 0] * known, w, s_times_c, self.alpha)

    def scores(self, states: Tensor) -> Tensor:
        """Eq. 9 for every item, shape (states, items)."""
        s = torch.sigmoid(self.output_table() @ states.T)
        s_times_c = functional.embedding_bag(self.neighbour, s, mode="sum", per_sample_weights=self.neighbour_weight)
        return alpha_weighted(s, self.item_w.abs()[:, None], s_times_c, self.alpha)[0][:-1].T

    def total(self, states: Tensor, item_index: Tensor, stands_for: Tensor) -> Tensor:
        """The sum of `scores`, from items that each stand for so many. Eq. 9 is linear in s, so s is summed first."""
        s = torch.sigmoid(states @ self.output_table().index_select(0, item_index).T)
        summed = torch.zeros_like(self.known).index_put((item_index,), s.sum(dim=0) * stands_for)
        s_times_c = (summed[self.neighbour] * self.neighbour_weight).sum(dim=1)
        return alpha_weighted(summed, self.item_w.abs(), s_times_c, self.alpha)[0].sum()

"""PRMNBR as its paper prints it: 0/1 baskets over all items, and a dense items × items C."""

import copy

import torch
from torch import Tensor, nn

from nextbasket_training.networks.prmnbr import Prmnbr, alpha_weighted, denoised, repeat_aware
from nextbasket_training.networks.windows import WINDOW, Batch


class DensePrmnbr(nn.Module):
    """Starts from a copy of a sparse network's weights. It is spared the products for a window's padding."""

    def __init__(self, sparse: Prmnbr) -> None:
        super().__init__()
        self.weights, rows = copy.deepcopy(sparse), len(sparse.known)
        self.c = torch.zeros(rows, rows).scatter_add_(1, sparse.neighbour, sparse.neighbour_weight)

    def forward(self, batch: Batch) -> Tensor:
        """Eq. 9 for every item, shape (targets, items)."""
        net, (basket, item_index, *_) = self.weights, batch.entries
        x = (
            torch.zeros(batch.sequences * WINDOW, len(self.c)).index_put_((basket, item_index), torch.ones(()))
            * net.known
        )
        w, real, shape = net.item_w.abs(), batch.steps, (batch.sequences, WINDOW, -1)
        csb = (x[real] * w + denoised(x[real] @ self.c, net.beta)) * net.known
        rab = repeat_aware(x.view(shape), net.gamma).flatten(0, 1)[real]

        def encoded(baskets: Tensor, table: Tensor, bias: Tensor, lstm: nn.LSTM) -> Tensor:
            projected = torch.zeros(len(x), len(bias)).index_put((real,), baskets @ table)
            states: Tensor = lstm(net.dropout(torch.relu(projected + bias)).view(shape))[0]
            return states

        h, _ = net.joint_lstm(
            encoded(csb, net.item_correlation, net.correlation_bias, net.correlation_lstm)
            + encoded(rab, net.item_repeat, net.repeat_bias, net.repeat_lstm)
        )
        s = torch.sigmoid(net.dropout(h).flatten(0, 1)[real] @ net.item_output.T + net.item_bias) * net.known
        # C keeps each item's strongest neighbours in that item's row, so it is not symmetric.
        return alpha_weighted(s, w, s @ self.c.T, net.alpha)[0][:, :-1]

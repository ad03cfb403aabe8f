"""Losses, each a sum over target baskets. `target` and `item_index` name the items bought."""

import torch
from torch import Tensor
from torch.nn import functional


def likelihood(bought_scores: Tensor, total_score: Tensor) -> Tensor:
    """Poisson cross-entropy: a score becomes the expected number of times that the item is in the basket."""
    return total_score - torch.log(bought_scores + 1e-8).sum()


def beacon(scores: Tensor, target: Tensor, item_index: Tensor) -> Tensor:
    """PRMNBR's Eq. 10, with the signs of Le et al. (2019): other items are pushed below the lowest item bought."""
    bought = torch.zeros_like(scores, dtype=torch.bool).index_put(
        (target, item_index), scores.new_ones((), dtype=torch.bool)
    )
    scores, bought = scores[bought.any(dim=1)], bought[bought.any(dim=1)]
    lowest = scores.masked_fill(~bought, torch.inf).amin(dim=1, keepdim=True)
    positive = (functional.logsigmoid(scores) * bought).sum(dim=1) / bought.sum(dim=1)
    negative = (functional.logsigmoid(lowest - scores) * ~bought).sum(dim=1) / (~bought).sum(dim=1).clamp(min=1)
    return -(positive + negative).sum()


def bpr(scores: Tensor, target: Tensor, item_index: Tensor) -> Tensor:
    """Each item bought against items drawn at random (Rendle et al. 2009)."""
    others = torch.randint(scores.shape[1], (len(target), 8), device=scores.device)
    picked = scores[target[:, None], torch.cat([item_index[:, None], others], dim=1)]
    return -functional.logsigmoid(picked[:, :1] - picked[:, 1:]).mean(dim=1).sum()

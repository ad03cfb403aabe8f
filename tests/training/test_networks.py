import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from nextbasket.customers.baskets import Basket
from nextbasket.customers.profile import NO_MODEL, arrays_of, embedding_type
from nextbasket.model.encoder import Encoder
from nextbasket.model.train_options import TrainOptions
from nextbasket_training.corpus import corpus_of
from nextbasket_training.export import export_network
from nextbasket_training.item_tables import TASTE_WIDTH
from nextbasket_training.networks.fitting import Trainer
from nextbasket_training.networks.windows import WINDOW, Windows
from nextbasket_training.progress import SILENT
from nextbasket_training.team import joined
from nextbasket_training.timeline import TrainingError, timeline
from tests.planted import CYCLE, ODDS, planted_histories
from tests.shops import basket, fold


def fit(histories, **options):
    events = timeline(histories)
    with joined("cpu") as team:
        return Trainer(events, len(events) * 3 // 4, TrainOptions(**{"gamma": 0.3} | options), team, SILENT).fit()


@torch.no_grad()
def states_in_training(fitted, history):
    """After each basket but the last."""
    corpus = corpus_of(timeline([("user", history)]), fitted.item_ids)
    windows = Windows(corpus, fitted.correlation, torch.device("cpu"))
    batch = windows.batch(*windows.before(np.arange(1, len(history))), last_only=True)
    return fitted.module(*batch.entries, sequences=batch.sequences)[batch.steps]


def share_of_meals_foreseen(fitted, histories):
    meals, right = [fitted.item_ids.index(meal) for meal in CYCLE], []
    for _, history in histories:
        guesses = fitted.module.scores(states_in_training(fitted, history))[:, meals].argmax(dim=1)
        right += [CYCLE[guess] in following.items for guess, following in zip(guesses, history[1:], strict=True)]
    return np.mean(right)


@pytest.mark.parametrize("options", [{}, {"network": "dream"}], ids=str)
def test_a_planted_cycle_is_foreseen_for_users_never_seen(options):
    assert share_of_meals_foreseen(fit(planted_histories(), **options), planted_histories(20, seed=1)) > 0.8


def test_the_papers_own_loss_can_train_the_network():
    rng = random.Random(0)  # each user keeps to three items, so the best sellers that it starts from are little help
    own = {str(user): rng.sample(ODDS, 3) for user in range(60)}
    events = timeline((user_id, [basket(day, *items) for day in range(14)]) for user_id, items in own.items())
    with joined("cpu") as team:
        trainer = Trainer(events, 600, TrainOptions(loss="beacon", gamma=0.5), team, SILENT)
        assert trainer.validate(trainer.fit().module) > trainer.validate(trainer.start(0.5, 0.3).module) + 0.15


def test_noise_is_not_foreseen():
    rng = random.Random(0)
    noise = [(str(user), [basket(day, rng.choice(CYCLE)) for day in range(14)]) for user in range(100)]
    assert share_of_meals_foreseen(fit(noise[:60]), noise[60:]) < 0.42


@pytest.mark.parametrize("network", ["prmnbr", "dream"])
def test_a_write_in_onnx_equals_training_in_torch_at_every_history_length_and_in_any_batch(network):
    fitted = fit(planted_histories(20), network=network, epochs=2)
    exported, states = export_network(fitted, [], [], []), []

    def watched(*inputs):
        outputs = exported.encode(*inputs)
        states.extend(outputs[0])
        return outputs

    encoder = Encoder(replace(exported, encode=watched), NO_MODEL)
    history = planted_histories(1, baskets=40, seed=2)[0][1]
    for n in (0, WINDOW + 2):
        history[n] = Basket(history[n].basket_id, history[n].timestamp_us, {"never seen": 1.0})
    every_item = np.arange(len(fitted.item_ids) + 1)
    users = [fold(history[:length]) for length in range(1, len(history))]
    profiles = encoder.profiles(users)
    assert np.array(states) == pytest.approx(states_in_training(fitted, history).numpy(), abs=1e-4)
    assert profiles == [encoder.profiles([user])[0] for user in users]
    for profile, expected in zip(profiles, states_in_training(fitted, history), strict=True):
        state = expected.numpy()
        (stored,) = arrays_of(*profile, embedding_type(len(state), TASTE_WIDTH)).embedding["state"]
        assert stored == pytest.approx(state, abs=1e-3)
        terms = torch.stack(fitted.module.terms(expected[None], torch.from_numpy(every_item))).detach()
        assert np.array(encoder.network.terms(np.tile(state, (len(every_item), 1)), every_item)) == pytest.approx(
            terms.numpy(), abs=1e-4
        )


def test_an_epoch_has_every_return_visit_as_a_target_once():
    events = timeline([*planted_histories(3, baskets=37), ("once", [basket(0, "soup")])])
    corpus = corpus_of(events, list(CYCLE))
    starts, lengths = Windows(corpus, None, torch.device("cpu")).for_training(100, np.random.default_rng(0))
    targets = [start + step + 1 for start, length in zip(starts, lengths, strict=True) for step in range(length)]
    assert sorted(corpus.position[targets]) == [n for n in range(100) if events[n].earlier]
    assert lengths.max() == WINDOW


@pytest.mark.parametrize("device", ["cuda:99", "toaster"])
def test_a_device_that_is_not_there_is_named(device):
    with pytest.raises(TrainingError, match=f"--device {device}"), joined(device):
        pass

import asyncio
import time

from nextbasket.engine.coalescer import Coalescer


class Doubler:
    def __init__(self):
        self.batches = []

    async def __call__(self, numbers):
        self.batches.append(numbers)
        await asyncio.sleep(0)
        return [2 * number for number in numbers]


async def test_a_lone_call_begins_at_the_next_turn_of_the_loop():
    doubler = Doubler()
    answer = Coalescer(doubler).submit(4)
    await asyncio.sleep(0)
    assert (doubler.batches, await answer) == ([[4]], 8)


async def test_callers_who_ask_again_at_once_end_up_in_one_batch():
    doubler = Doubler()
    coalescer = Coalescer(doubler)

    async def caller(number):
        for _ in range(number):
            await asyncio.sleep(0)
        return [await coalescer.submit(number) for _ in range(5)]

    assert await asyncio.gather(*map(caller, range(6))) == [[2 * number] * 5 for number in range(6)]
    assert list(range(6)) in map(sorted, doubler.batches)


async def test_calls_that_never_stop_coming_do_not_hold_a_batch_back():
    coalescer = Coalescer(Doubler())
    answers = [coalescer.submit(number) for number in range(2)]
    while not answers[0].done() and len(answers) < 1_000:
        answers.append(coalescer.submit(len(answers)))
        await asyncio.sleep(0)
    assert len(answers) < 100
    assert await asyncio.gather(*answers) == [2 * number for number in range(len(answers))]


async def test_a_batch_does_not_wait_through_long_turns_of_the_loop():
    doubler = Doubler()
    coalescer = Coalescer(doubler)
    answers = []
    while not doubler.batches:
        answers += coalescer.submit(1), coalescer.submit(2)
        busy_until = time.process_time() + 0.005
        while time.process_time() < busy_until:
            pass
        await asyncio.sleep(0)
    await asyncio.gather(*answers)
    assert len(doubler.batches[0]) <= 4

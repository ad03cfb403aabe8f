import asyncio
import os
import signal
import subprocess
import sys

import pytest

from nextbasket.engine.processes import other_process
from nextbasket.errors import NextbasketError
from nextbasket.model.bundle import Bundle


async def test_each_job_gets_its_own_result_or_refusal_even_after_one_was_cancelled(tmp_path):
    with other_process() as other:
        jobs = [asyncio.create_task(other.run(pow, 2, n)) for n in range(4)]
        await asyncio.sleep(0)
        jobs.pop(2).cancel()
        with pytest.raises(NextbasketError, match="cannot be read"):
            await other.run(Bundle.load, tmp_path)
        assert await asyncio.gather(*jobs) == [1, 2, 8]


@pytest.mark.parametrize("job", [(signal.raise_signal, signal.SIGKILL), (os.write, 0, b"\0\0\1\0half a result")])
async def test_a_process_that_dies_fails_its_jobs_with_a_remedy(job):
    with other_process() as other:
        jobs = [other.run(*job), other.run(os._exit, 1), other.run(len, bytes(10**6))]
        failures = await asyncio.wait_for(asyncio.gather(*jobs, return_exceptions=True), 60)
    assert all("run the command again" in str(failure) for failure in failures)


async def test_a_process_is_out_of_reach_of_ctrl_c_and_ends_with_its_work():
    with other_process() as other:
        pid = await other.run(os.getpid)
        assert os.getpgid(pid) == pid
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(other.run(signal.pause), 0.05)
    with pytest.raises(ProcessLookupError):
        os.getpgid(pid)


def test_a_busy_process_ends_when_its_command_is_killed():
    code = """if True:
    import asyncio, os, signal, time
    from nextbasket.engine.processes import other_process

    async def main():
        with other_process() as other:
            await other.run(os.getpid)
            await asyncio.wait([asyncio.create_task(other.run(time.sleep, 90))], timeout=0.1)
            signal.raise_signal(signal.SIGKILL)

    asyncio.run(main())
    """
    # Its output ends only when the other process, which shares the pipe, has ended too.
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60).returncode == -signal.SIGKILL

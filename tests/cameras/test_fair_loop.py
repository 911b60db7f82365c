import asyncio
import time

from surfaces.cameras.fair_loop import FairLoop


def test_time_off_the_processor_is_not_counted_against_a_camera():
    async def starved():
        async with asyncio.timeout(0.4) as clock:
            time.sleep(0.6)
            for _ in range(3):
                await asyncio.sleep(0)
        return clock.expired()

    with asyncio.Runner(loop_factory=FairLoop) as runner:
        assert not runner.run(starved())

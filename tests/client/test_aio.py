import asyncio
import inspect

import pytest
from grpc import StatusCode

import choicebo
from choicebo._operations import Operations
from tests.support.lossy import Proxy
from tests.support.server import eventually

X = [choicebo.Float("x", 0, 1)]


def methods(kind):
    return {name: value for name, value in vars(kind).items() if not name.startswith("_")}


@pytest.mark.parametrize("kind", ["Client", "Study"])
def test_the_twins_have_the_same_methods_with_the_same_arguments(kind):
    blocking, awaited = methods(getattr(choicebo, kind)), methods(getattr(choicebo.aio, kind))
    assert blocking.keys() == awaited.keys()
    for name, method in awaited.items():
        assert inspect.iscoroutinefunction(method)
        assert inspect.signature(method) == inspect.signature(blocking[name])


def test_every_operation_is_a_documented_method():
    assert methods(choicebo.Study).keys() == methods(Operations).keys()
    assert all(method.__doc__ for method in methods(choicebo.Study).values())


def test_calls_run_side_by_side_and_fail_with_the_same_error(server, name):
    async def main():
        async with choicebo.aio.connect(server.address) as client:
            study = await client.create_study(name, X)
            added = await asyncio.gather(*(study.add([{"x": x / 10}]) for x in range(10)))
            assert set(await study.candidates()) == {part for [part] in added}
            with pytest.raises(choicebo.Error) as refused:
                await study.tell([*added[0], *added[1]], added[2])
            assert refused.value.reason == "CHOSEN_NOT_SHOWN"
        with pytest.raises(choicebo.Error) as closed:
            await study.info()
        assert closed.value.code == StatusCode.CANCELLED

    asyncio.run(main())


def test_a_write_whose_reply_is_lost_is_stored_once(server, client, name):
    async def main(proxy):
        async with choicebo.aio.connect(proxy.address) as distant:
            study = await distant.create_study(name, X)
            proxy.swallow_replies()
            added = asyncio.create_task(study.add([{"x": 0.5}]))
            await asyncio.to_thread(eventually, client.study(name).candidates)
            proxy.cut()
            proxy.mend()
            return await added

    with Proxy(server.address) as proxy:
        assert asyncio.run(main(proxy)) == client.study(name).candidates()


def test_closing_the_client_ends_a_call_with_an_error_and_cancels_no_task(server, client, name):
    async def main(proxy):
        async with choicebo.aio.connect(proxy.address) as distant:
            study = await distant.create_study(name, X)
            proxy.swallow_replies()
            added = asyncio.create_task(study.add([{"x": 0.5}]))
            await asyncio.to_thread(eventually, client.study(name).candidates)
        with pytest.raises(choicebo.Error, match="closed"):
            await added

    with Proxy(server.address) as proxy:
        asyncio.run(main(proxy))

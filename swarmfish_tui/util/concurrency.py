"""Running coroutines concurrently, and blocking functions in threads."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from threading import Thread
from typing import Any


async def gather_with_limit[T](
    coroutines: Iterable[Coroutine[Any, Any, T]], limit: int | None = None
) -> list[T]:
    """Run `coroutines`, at most `limit` at a time, and return their results in order.

    After a failure no more are started, but those in progress finish, because they are billed
    anyway. The first exception is then raised directly, not in an exception group.
    """
    queued = list(coroutines)
    pending = iter(enumerate(queued))
    results: dict[int, T] = {}
    errors: list[Exception] = []

    async def run_pending() -> None:
        for index, coroutine in pending:
            try:
                results[index] = await coroutine
            except Exception as error:
                errors.append(error)
            if errors:
                return

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(limit or len(queued), len(queued))):
                group.create_task(run_pending())
    finally:
        for _, coroutine in pending:
            coroutine.close()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(queued))]


async def gather_pair[T, U](
    first: Coroutine[Any, Any, T], second: Coroutine[Any, Any, U], limit: int | None = None
) -> tuple[T, U]:
    """Run two coroutines with different result types, as `gather_with_limit` does."""
    results: list[Any] = await gather_with_limit([first, second], limit)
    return results[0], results[1]


async def run_in_daemon_thread[T](function: Callable[[], T]) -> T:
    """Call `function` in a thread that, unlike `asyncio.to_thread`'s, never delays exit."""
    future: Future[T] = Future()

    def resolve_future() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

    Thread(target=resolve_future, daemon=True).start()
    return await asyncio.wrap_future(future)

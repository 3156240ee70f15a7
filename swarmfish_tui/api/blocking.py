"""Running the async methods from blocking code, and iterating over their events."""

import asyncio
import queue
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import suppress
from typing import Any

from swarmfish_tui.domain.events import Event, EventStream


class EventLoopThread:
    """An event loop in its own thread, so that blocking calls also work inside another loop."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def run_coroutine[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Block until `coroutine` returns. An interrupt cancels it."""
        if threading.current_thread() is self._thread:
            coroutine.close()
            raise RuntimeError(
                "Workspace.wait would deadlock when called from a subscriber or an async hook."
            )
        future = asyncio.run_coroutine_threadsafe(coroutine, self.loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        self.run_coroutine(self._cancel_tasks())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    async def _cancel_tasks(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.loop.shutdown_asyncgens()


class EventIterator[T]:
    """The events emitted while a coroutine runs, for `for` or `async for`.

    Leaving the loop early cancels the coroutine.
    """

    result: T
    """The coroutine's return value, which is set when the iteration ends."""

    def __init__(
        self,
        coroutine: Coroutine[Any, Any, T],
        events: EventStream,
        get_loop: Callable[[], asyncio.AbstractEventLoop],
    ) -> None:
        self._coroutine = coroutine
        self._events = events
        self._get_loop = get_loop

    def __iter__(self) -> Iterator[Event]:
        event_queue: queue.Queue[Event] = queue.Queue()
        future = asyncio.run_coroutine_threadsafe(self._fill_queue(event_queue), self._get_loop())
        has_started = False
        try:
            for event in _iterate_queue(event_queue):
                has_started = True
                yield event
            future.result()
        finally:
            future.cancel()
            if has_started:  # Wait for the coroutine to release its lock and store its status.
                for _ in _iterate_queue(event_queue):
                    pass

    async def __aiter__(self) -> AsyncIterator[Event]:
        event_queue: asyncio.Queue[Event] = asyncio.Queue()
        task = asyncio.create_task(self._fill_queue(event_queue))
        try:
            with suppress(asyncio.QueueShutDown):
                while True:
                    yield await event_queue.get()
            await task
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _fill_queue(self, event_queue: queue.Queue[Event] | asyncio.Queue[Event]) -> None:
        unsubscribe = self._events.subscribe(event_queue.put_nowait)
        try:
            self.result = await self._coroutine
        finally:
            unsubscribe()
            event_queue.shutdown()


def _iterate_queue(event_queue: queue.Queue[Event]) -> Iterator[Event]:
    with suppress(queue.ShutDown):
        while True:
            yield event_queue.get()

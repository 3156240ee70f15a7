"""Driving the app through Textual's Pilot, and reading what is on the screen."""

import asyncio
import threading
import time

from textual import events
from textual.color import Color
from textual.renderables.background_screen import BackgroundScreen
from textual.strip import Strip

_TIMEOUT_SECONDS = 30
_POLL_SECONDS = 0.02


def snapshot_directory(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


class ReplyGate:
    """Blocks the fake server's replies of one `kind`, except the first `after`, until released."""

    def __init__(self, server, kind, after=0):
        self._released = threading.Event()
        self._is_reached = False

        def block_reply(request, text):
            if request.kind == kind and len(server.get_requests(kind)) > after:
                self._is_reached = True
                while not (self._released.wait(_POLL_SECONDS) or server.closing.is_set()):
                    pass

        server.script = block_reply

    async def wait_until_reached(self, driver):
        await driver.wait_until(lambda: self._is_reached)

    def release(self):
        self._released.set()


class AppDriver:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot

    @property
    def session(self):
        return self.app.state.run_controller.session

    @property
    def feed(self):
        return self.app.screen.query_one("Feed")

    @property
    def is_idle(self):
        return not self.app.state.activity.jobs

    @property
    def screen_text(self):
        return "\n".join(strip.text for strip in self.render_screen())

    def render_screen(self):
        """Return one strip for each line of the terminal."""
        untinted_screen = BackgroundScreen(self.app.screen, Color(0, 0, 0, 0))
        options = self.app.console.options.update_dimensions(*self.app.size)
        return [Strip(line) for line in self.app.console.render_lines(untinted_screen, options)]

    def get_widget_text(self, selector):
        """Return the text in a widget's region, including its border."""
        region = self.app.screen.query_one(selector).region
        strips = self.render_screen()[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text for strip in strips)

    async def wait_until(self, condition):
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Timed out. The screen:\n{self.screen_text}"
            await asyncio.sleep(_POLL_SECONDS)

    async def wait_for_text(self, *texts, within=None):
        def are_all_visible():
            visible_text = self._get_visible_text(within)
            return all(text in visible_text for text in texts)

        await self.wait_until(are_all_visible)

    async def wait_for_no_text(self, text, within=None):
        await self.wait_until(lambda: text not in self._get_visible_text(within))

    async def wait_for_screen(self, class_name):
        """Wait until a screen of this class is active and one of its widgets has the focus."""
        await self.wait_until(lambda: self._is_on_screen(class_name) and self.app.screen.focused)
        await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)

    async def paste_text(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)
        await self.pilot.pause(0)

    async def click_text(self, text):
        lines = self.screen_text.splitlines()
        y = next(y for y, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(lines[y].index(text) + 1, y))

    async def drag_mouse(self, widget, *, start, end):
        await self.pilot.mouse_down(widget, offset=start)
        await self.pilot.hover(widget, offset=end)
        await self.pilot.mouse_up(widget, offset=end)

    async def scroll_up(self, selector):
        """Turn the mouse wheel once over a widget. Pilot has no method for it."""
        widget = self.app.screen.query_one(selector)
        modifiers = {"shift": False, "meta": False, "ctrl": False}
        widget.post_message(
            events.MouseScrollUp(widget, x=3, y=3, delta_x=0, delta_y=0, button=0, **modifiers)
        )

    async def accept_cast(self):
        """Start the rounds without changing the cast."""
        await self.press("space")
        await self.wait_for_screen("ReviewScreen")
        await self.press("space")
        await self.wait_until(lambda: not self._is_on_screen("ReviewScreen"))
        await self.pilot.pause(0)

    async def answer_prompt(self, text):
        """Wait for an input dialog, replace its value with `text`, and submit it."""
        await self.wait_for_screen("InputDialog")
        await self.press("ctrl+shift+a")
        await self.paste_text(text)
        await self.press("enter")

    async def run_command(self, title):
        """Run the palette command whose title contains `title`."""
        await self.press("ctrl+p")
        await self.wait_for_screen("CommandPalette")
        await self.paste_text(title)
        options = self.app.screen.query_one("CommandList")
        await self.wait_until(
            lambda: options.highlighted == 0 and title in str(options.get_option_at_index(0).prompt)
        )
        await self.press("enter")
        await self.wait_until(lambda: not self._is_on_screen("CommandPalette"))

    def _get_visible_text(self, selector):
        return self.get_widget_text(selector) if selector else self.screen_text

    def _is_on_screen(self, class_name):
        return type(self.app.screen).__name__ == class_name

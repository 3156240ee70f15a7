"""A worker's tools on a SearXNG instance: search, and read a page that a search returned."""

import asyncio
from typing import Any

import httpx2

from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.documents.corpus import TextFile
from swarmfish_tui.documents.web import fetch_document
from swarmfish_tui.domain.errors import InputError, ProviderUnavailableError
from swarmfish_tui.research.context import escape_data_tags
from swarmfish_tui.research.findings import index_urls
from swarmfish_tui.research.passages import split_into_passages
from swarmfish_tui.research.ranking import remove_question_words
from swarmfish_tui.research.references import SourceReference
from swarmfish_tui.team.tools import Tool
from swarmfish_tui.util.text import collapse_whitespace, is_url, strip_controls, truncate_text

_TIMEOUT_SECONDS = 30
_MAX_RESULTS = 6
_MAX_TITLE_LENGTH = 150
_MAX_RESULT_LENGTH = 500
_MAX_PAGE_PASSAGES = 6
_PASSAGE_CHARACTERS = 600


async def fetch_search_results(base_url: str, query: str) -> list[dict[str, Any]]:
    """Return the top results that have a web URL, or raise ProviderUnavailableError."""
    try:
        async with httpx2.AsyncClient(timeout=_TIMEOUT_SECONDS) as client:
            response = await client.get(f"{base_url}/search", params={"q": query, "format": "json"})
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise ProviderUnavailableError(
            f"SearXNG at {base_url} could not be reached ({cause})."
        ) from error
    try:
        results = response.raise_for_status().json()["results"]
        return [result for result in results if is_url(str(result.get("url")))][:_MAX_RESULTS]
    except httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError:
        raise ProviderUnavailableError(
            f"SearXNG at {base_url} gave no results in JSON (HTTP {response.status_code}). Check "
            "the address, and that `json` is among search.formats in its settings.yml."
        ) from None


class SearxngSession:
    """One worker's searches and page reads. The tools' errors go into its next prompt."""

    def __init__(self, base_url: str, task: str, max_searches: int) -> None:
        self.task = task
        self.page_texts: dict[str, str] = {}
        """All the text that the worker has received, by URL."""
        self.page_titles: dict[str, str] = {}
        self._base_url = base_url
        self._remaining_searches = max_searches

    @property
    def tools(self) -> list[Tool]:
        return [
            Tool("search", "Search the web. Input: a few keywords.", self.search_web),
            Tool("read", "Read more of a page. Input: the URL of a search result.", self.read_page),
        ]

    async def search_web(self, query: str) -> str:
        """Return the results for `query` as tool output."""
        if not self._remaining_searches:
            raise InputError("No searches are left. Answer from what you have.")
        self._remaining_searches -= 1
        entries = []
        for result in await fetch_search_results(self._base_url, query):
            url = _get_text_field(result, "url")
            content = truncate_text(_get_text_field(result, "content"), _MAX_RESULT_LENGTH)
            title = _get_text_field(result, "title")
            self.page_titles[url] = truncate_text(title, _MAX_TITLE_LENGTH)
            entries.append(self._record_text(url, content))
        return "\n".join(entries)

    async def read_page(self, url: str) -> str:
        """Return the passages of the search result `url` that match the task best."""
        # If any URL were allowed, an injected instruction could send text to an attacker's.
        reference = index_urls(self.page_texts).find_covering(SourceReference(url))
        if reference is None:
            raise InputError("Only a URL that a search returned can be read.")
        page = await asyncio.to_thread(fetch_document, reference.location, _reject_private_address)
        file = TextFile("page", page.text.split("\n"))
        passages = split_into_passages([file], _PASSAGE_CHARACTERS, by_sentence=True)
        texts = [passage.text for passage in passages]
        matches = SearchIndex(texts).search(remove_question_words(self.task), _MAX_PAGE_PASSAGES)
        selected = [texts[index] for index, _ in sorted(matches)] or texts[:_MAX_PAGE_PASSAGES]
        return self._record_text(reference.location, " ".join(selected))

    def _record_text(self, url: str, text: str) -> str:
        """Add `text` to the page's recorded text, and return it formatted as tool output."""
        if text not in self.page_texts.setdefault(url, text):
            self.page_texts[url] += f" {text}"
        return escape_data_tags(f"{url}\n{self.page_titles[url]}: {text}")


def _get_text_field(result: dict[str, Any], key: str) -> str:
    return collapse_whitespace(strip_controls(str(result.get(key) or "")))


def _reject_private_address(url: str) -> None:
    raise InputError(f"{url} is a private address, and is not read.")

"""The route to the embedded model: a llama.cpp server in a child process."""

import asyncio
import json
import secrets
from typing import Any, override

import httpx2

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.llm.providers.local.child_process import ChildProcess
from swarmfish_tui.llm.providers.local.weights import get_weights_path
from swarmfish_tui.llm.providers.openai import OpenAIRoute
from swarmfish_tui.llm.route import ProviderRequest, ResponseAccumulator
from swarmfish_tui.llm.spec import ModelSpec

# A slow CPU takes minutes to evaluate a long prompt, and sends nothing meanwhile.
_TIMEOUT_MULTIPLIER = 15
# Threads that spin while they wait are several times slower when a core is shared.
_SERVER_ENVIRONMENT = {"GOMP_SPINCOUNT": "3000"}
_FACTUAL_SAMPLING = {"temperature": 0.3, "min_p": 0.1, "repeat_penalty": 1.05}
_CREATIVE_SAMPLING = {
    "temperature": 0.7,
    "min_p": 0.08,
    # DRY penalises repeated sequences, which stops a small model from copying earlier posts.
    "dry_multiplier": 0.8,
    "dry_allowed_length": 3,
    "dry_penalty_last_n": 4_096,
    # After this word a small model argues the opposite stance, whatever its persona.
    "logit_bias": [[" However", False]],
}


class LocalRoute(OpenAIRoute):
    supports_grammar = True
    max_concurrency = 1

    def __init__(self, spec: ModelSpec, context_tokens: int | None) -> None:
        super().__init__(spec, key=secrets.token_urlsafe(24))
        self.context_tokens = context_tokens or self.context_tokens
        self.thinking_allowance = 0
        self._server: ChildProcess | None = None
        self._start_lock = asyncio.Lock()

    @override
    async def check(self, timeout: float) -> None:
        async with self._start_lock:
            if self._server is None or not self._server.is_running:
                await self._start_server(timeout)

    @override
    async def stream(self, request: ProviderRequest, response: ResponseAccumulator) -> None:
        await self.check(request.timeout)  # Restarts the server if it has exited.
        request.timeout *= _TIMEOUT_MULTIPLIER
        await super().stream(request, response)

    @override
    async def close(self) -> None:
        if server := self._server:
            self._server = None
            await server.kill_process()
            await super().close()

    async def _start_server(self, timeout: float) -> None:
        await self.close()
        path = get_weights_path(self.spec)
        server = await ChildProcess.start_module(
            "swarmfish_tui.llm.providers.local.server",
            {"path": str(path), "key": self.key, "context_tokens": self.context_tokens},
            default_environment=_SERVER_ENVIRONMENT,
        )
        try:
            ready_message = await anext(server.read_messages(), None)
            if ready_message is None:
                raise InputError(
                    f"The embedded engine could not load {path}: {await server.read_stderr_tail()}"
                )
        except BaseException:
            await server.kill_process()
            raise
        # A proxy that is set in the environment must not receive local prompts.
        self._create_client(f"{ready_message['url']}/v1", httpx2.AsyncClient(trust_env=False))
        self._server = server
        metadata = (await self._fetch_json("/models", timeout))["data"][0]["meta"]
        self.parameter_count = metadata["n_params"]
        self.context_tokens = min(self.context_tokens, metadata["n_ctx_train"])

    @override
    def _build_body(self, request: ProviderRequest) -> dict[str, Any]:
        body = super()._build_body(request)
        extra_body: dict[str, Any] = {
            **(_CREATIVE_SAMPLING if request.is_creative else _FACTUAL_SAMPLING),
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if body.pop("response_format", None):
            # Unless the grammar forbids it, a small model pads its JSON with whitespace.
            schema = {**(request.schema or {}), "x-guidance": {"whitespace_flexible": False}}
            extra_body["grammar"] = f"%llguidance {{}}\nstart: %json {json.dumps(schema)}"
        return {**body, "extra_body": extra_body}

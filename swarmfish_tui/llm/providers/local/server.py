"""The child process that serves one GGUF file on loopback."""

import threading

import psutil
import xllamacpp

from swarmfish_tui.llm.providers.local.child_process import read_parent_config, send_message
from swarmfish_tui.llm.providers.local.devices import list_gpus

_MAX_CACHE_MIB = 2_048
_CACHE_FRACTION_OF_AVAILABLE_MEMORY = 1 / 8
_MIN_REUSED_TOKENS = 64
# A small batch lets a cancelled request stop sooner, and is no slower.
_BATCH_TOKENS = 128


def _count_usable_cores() -> int:
    core_count = psutil.cpu_count(logical=False) or 2
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # macOS has no affinity.
        return min(core_count, len(process.cpu_affinity()))
    return core_count


def _compute_cache_mib() -> int:
    available_mib = psutil.virtual_memory().available / 2**20
    return min(_MAX_CACHE_MIB, int(available_mib * _CACHE_FRACTION_OF_AVAILABLE_MEMORY))


def main() -> None:
    config = read_parent_config()
    core_count = _count_usable_cores()
    params = xllamacpp.CommonParams()
    params.model.path = config["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [config["key"]]
    params.n_ctx = config["context_tokens"]
    params.n_parallel = 1
    params.cpuparams.n_threads = core_count
    params.cpuparams_batch.n_threads = core_count
    # This cache keeps the evaluated prefix of each call type while other types run.
    params.cache_ram_mib = _compute_cache_mib()
    # When the oldest round leaves a prompt, later rounds are shifted instead of evaluated again.
    params.n_cache_reuse = _MIN_REUSED_TOKENS
    params.n_batch = _BATCH_TOKENS
    params.n_ubatch = _BATCH_TOKENS
    if not list_gpus():  # On a CPU, flash attention halves the generation speed.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.ui = False
    params.endpoint_slots = False
    params.warmup = False
    params.verbosity = 1
    server = xllamacpp.Server(params)
    send_message(url=server.listening_address)
    threading.Event().wait()


if __name__ == "__main__":
    main()

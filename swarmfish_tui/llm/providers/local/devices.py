"""The engine's compute devices. As a child process, it reports them."""

import xllamacpp

from swarmfish_tui.llm.providers.local.child_process import read_parent_config, send_message


def list_gpus() -> list[str]:
    """Return the names of the discrete and integrated GPUs that this build can use."""
    devices = xllamacpp.get_device_info()
    return [device["description"] for device in devices if device["type"].name.endswith("GPU")]


if __name__ == "__main__":
    read_parent_config()
    send_message(gpus=list_gpus())

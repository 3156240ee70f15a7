import os
import shutil

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def launch_browser(playwright):
    assert CHROMIUM, "chromium is not on PATH"
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # Playwright passes --no-sandbox unless it is asked for the sandbox.
    return playwright.chromium.launch(
        executable_path=CHROMIUM,
        chromium_sandbox=not is_root,
        args=["--disable-background-networking"],
    )

"""uv installs for us, and does not read pip's settings. Someone behind a mirror has usually told only pip.

The Makefile runs a command through this file before anything is installed, so it needs the standard library alone.
"""

import ast
import os
import subprocess
import sys
from functools import cache

# pip's setting, and the variables that tell uv the same. The first is set, unless any of them is.
_FOR_UV = {
    "index-url": ("UV_DEFAULT_INDEX", "UV_INDEX_URL"),
    "trusted-host": ("UV_INSECURE_HOST",),
    "cert": ("SSL_CERT_FILE",),
    "proxy": ("HTTPS_PROXY", "https_proxy", "ALL_PROXY"),
}


def environment_for_uv() -> dict[str, str]:
    environment = dict(os.environ)
    for name, variables in _FOR_UV.items():
        value = environment.get(f"PIP_{name.upper().replace('-', '_')}") or _read_pip_settings().get(name)
        if value and not any(map(environment.get, variables)):
            environment[variables[0]] = value.strip() if name == "cert" else " ".join(value.split())
    return environment


@cache
def _read_pip_settings() -> dict[str, str]:
    """Returns the settings in pip's files, by asking pip. An environment with no pip gives nothing."""
    command = [sys.executable, "-m", "pip", "config", "list"]
    listed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False).stdout
    settings = dict(line.split("=", 1) for line in listed.splitlines() if "=" in line)
    return {
        name: ast.literal_eval(settings[f"{section}.{name}"])
        for section in ("global", "install")
        for name in _FOR_UV
        if f"{section}.{name}" in settings
    }


if __name__ == "__main__":
    sys.exit(subprocess.call(sys.argv[1:], env=environment_for_uv()))

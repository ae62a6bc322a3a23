"""The document of a report: each result with its Python, and then the versions."""

import base64
import io
import platform
import re
from collections.abc import Iterator, Sequence
from datetime import date
from importlib import metadata
from typing import Any

from markupsafe import Markup

from explorer.core.display import Displayed, as_html
from explorer.engines.table import ENGINES
from explorer.render.markup import code_block, folded, join, muted, table, tag
from explorer.tokenizer.value import Tokenizer

OPENING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="Tokenizer Explorer">
"""
# The policy keeps a browser from running or fetching anything, whatever the results hold.
_HEAD = """<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tokenizer report</title>
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
main { max-width: 980px; margin: 24px auto; padding: 0 12px }
h1 { font-size: 22px; margin: 0 }
h2 { font-size: 17px; margin: 28px 0 6px; overflow-wrap: anywhere }
</style>
"""
_PACKAGES = ("tokenizer-explorer", "transformers", "tokenizers")


def report_html(results: Sequence[tuple[Any, str]]) -> str:
    """Returns the document for those results, each of which comes with its Python."""
    made = muted(f"Made by Tokenizer Explorer on {date.today().isoformat()}.")
    sections = [_section_html(result, python) for result, python in results]
    versions = tag("section", tag("h2", "Versions"), table([], _list_versions()))
    return f"{OPENING}{_HEAD}{tag('main', tag('h1', 'Tokenizer report'), made, *sections, versions)}\n</html>\n"


def _section_html(result: Any, python: str) -> Markup:
    if not isinstance(result, Displayed):
        return _figure_html(result)
    drawn = as_html(result)
    title = " ".join(re.findall("[A-Z][a-z]*", type(result).__name__)).capitalize()
    about = getattr(result, "tokenizer", None)
    return tag(
        "section",
        tag("h2", f"{title}: {about.name}" if isinstance(about, Tokenizer) else title),
        Markup(drawn) if drawn else code_block(repr(result)),
        folded("The Python that repeats this", code_block(python)) if python else "",
    )


def _figure_html(figure: Any) -> Markup:
    figure.savefig(png := io.BytesIO(), format="png", dpi=130, facecolor="white", bbox_inches="tight")
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return tag("p", tag("img", src=source, alt=figure.get_label() or "A plot", style="max-width:100%"))


def _list_versions() -> Iterator[tuple[str, object]]:
    yield "Python", platform.python_version()
    for package in _PACKAGES:
        yield from ((package, each.version) for each in list(metadata.distributions(name=package))[:1])
    engines = [each for each in ENGINES.values() if each.installed and each.version]
    yield "Installed engines", join((f"{each.name}: {each.library} {each.version}" for each in engines), "<br>")

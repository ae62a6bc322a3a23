"""Build the corpus for the training benchmark: python -m benchmarks.training_corpus FOLDER

Needs Debian's apt-get and dpkg-deb, but not root. The text is that of the GCIDE and WordNet dictionaries,
of German, Spanish, Russian and Chinese fortune cookies, and of the Debian Administrator's Handbook in all
its translations. Each keeps the licence of its package. The result is about 80 MB, a paragraph a line.
"""

import gzip
import html
import random
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

FORTUNES = "usr/share/games/fortunes/**/*"
# Each package's text files, and what one paragraph is in them.
SOURCES = {
    "dict-gcide": ("usr/share/dictd/*.dz", r"(?:^.*\S.*\n)+"),
    "dict-wn": ("usr/share/dictd/*.dz", r"^\S.*\n(?:[ \t].*\n)*"),
    **{f"fortunes-{code}": (FORTUNES, r"(?:^(?!%$).*\n)+") for code in ("de", "es", "ru", "zh")},
    "debian-handbook": ("usr/share/doc/*/html/*/*.html", r'(?s)<div[^>]*class="para".*?</div>'),
}
SHORTEST = 20
HELD_OUT_SHARE = 0.02


def paragraphs_of(package: str) -> list[str]:
    files, paragraph = SOURCES[package]
    found = []
    with TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", next(Path(folder).glob("*.deb")), folder], check=True)
        for file in sorted(Path(folder).glob(files)):
            if file.is_dir() or file.is_symlink() or file.suffix == ".dat" or "off" in file.parts:
                continue
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".dz" else file.read_bytes()
            for text in re.findall(paragraph, data.decode(errors="ignore"), re.MULTILINE):
                plain = html.unescape(re.sub("<.*?>", "", text, flags=re.DOTALL)) if file.suffix == ".html" else text
                found.append(" ".join(re.sub(r"\x1b\[[\d;]*m", "", plain).split()))
    return found


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    lines = sorted({f"{text}\n" for name in SOURCES for text in paragraphs_of(name) if len(text) >= SHORTEST})
    random.Random(0).shuffle(lines)
    cut = int(len(lines) * HELD_OUT_SHARE)
    for name, part in (("heldout.txt", lines[:cut]), ("corpus.txt", lines[cut:])):
        (target / name).write_text("".join(part), encoding="utf-8")

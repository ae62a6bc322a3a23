"""The files that hold the vocabulary a second time, for other libraries, and whether they give the same ids."""

from dataclasses import dataclass

from explorer.core.wording import counted, listed, quoted
from explorer.engines.engine import Releases
from explorer.engines.table import ENGINES
from explorer.features.export.proof.result import Proof, ProofRow
from explorer.features.export.proof.work import ids_only_row
from explorer.tokenizer.value import Tokenizer, files_of

_READERS = {
    Releases("sentencepiece"): (".model", ".spm"),
    Releases("tiktoken"): ("ranks.tiktoken", "tiktoken.json"),
    Releases("transformers", flavour="slow"): ("vocab.json", "merges.txt", "vocab.txt"),
}


@dataclass(frozen=True)
class SideFiles:
    names: list[str]
    row: ProofRow  # of the engine that reads them

    @property
    def gives_other_ids(self) -> bool:
        """Tells whether a library that reads nothing else gave other ids. A slow class's may be its own doing."""
        return self.row.status == "differs" and ENGINES[self.row.engine].flavour is None

    @property
    def sentence(self) -> str:
        row, files = self.row, listed(self.names)
        if row.status == "identical":
            return (
                f"From {files}, {row.engine} gives the same ids on {counted(row.probes, 'probe')}. {row.remark}".strip()
            )
        if row.status == "differs":
            example = f", such as {quoted(row.differences[0].text)}" if row.differences else ""
            share = f"{row.differing:,} of {counted(row.probes, 'probe')}"
            return f"From {files}, {row.engine} gives other ids than this tokenizer on {share}{example}."
        reason = "" if row.status == "not run" else row.remark
        return f"No engine tested {files}, so a library may get other ids from there. {reason}".strip()


def side_files(tokenizer: Tokenizer, written: Tokenizer, proof: Proof) -> list[SideFiles]:
    """Unless the proof was skipped, a library that needs no install tests its file even if it was not chosen."""
    if "tokenizer.json" not in files_of(written):
        return []
    was_skipped = len(proof.engines("not run")) == len(proof.rows)
    found = []
    for readers, endings in _READERS.items():
        names = [name for name in files_of(written) if name.endswith(endings)]
        if not names:
            continue
        engines = [engine for engine in ENGINES.values() if engine in readers]
        engine = next((each for each in engines if proof.rows[each.name].status != "not run"), engines[0])
        row = proof.rows[engine.name]
        if row.status == "not run" and engine.environment is None and not was_skipped:
            row = ids_only_row(tokenizer, written, engine)
        found.append(SideFiles(names, row))
    return found

"""What is in a vocabulary, and how two differ."""

from explorer.features.vocabulary.entries import scripts
from explorer.features.vocabulary.result import Overlap, Vocabulary, with_note
from explorer.features.vocabulary.view import overlap_html, vocabulary_html
from explorer.features.vocabulary.work import vocabulary

__all__ = ["Overlap", "Vocabulary", "overlap_html", "scripts", "vocabulary", "vocabulary_html", "with_note"]

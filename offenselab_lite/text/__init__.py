"""Cleans posts before they are tokenized. The libraries behind it load on first use."""

from offenselab_lite.text.profiles import PROFILES, clean, library_versions

__all__ = ["PROFILES", "clean", "library_versions"]

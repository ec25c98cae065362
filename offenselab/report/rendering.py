"""From a template to one file that needs nothing else, and can load nothing else."""

import base64
import functools
import hashlib
import re
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from offenselab.console import duration
from offenselab.report import charts
from offenselab_lite import __version__
from offenselab_lite.files import open_output

# Control characters but for tabs and line ends; the marks that reorder text; lone surrogates.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def write_page(template: str, path: Path, *, overwrite: bool = False, **values: Any) -> Path:
    with open_output(path, overwrite=overwrite) as file:
        file.write(_environment().get_template(template).render(values).encode())
    return path


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("offenselab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_spell_out_invisible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = _asset("page.css"), _asset("label_mapping.js")
    environment.globals.update(
        charts=charts,
        version=__version__,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )
    environment.filters.update(
        change=lambda difference: f"{difference:+.3f}".replace("-", "−"),
        duration=duration,
        interval=lambda ends: "–".join(map(_score, ends)),
        number="{:,.10g}".format,
        score=_score,
        setting=_setting,
    )
    return environment


def _asset(name: str) -> Markup:
    return Markup((resources.files("offenselab.report") / "templates" / name).read_text("utf-8"))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _spell_out_invisible(value: object) -> object:
    """Spells out invisible characters in all that a template prints, labels and ids too."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", value)
    return value


def _score(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_setting(each)}" for name, each in value.items()) or "–"
    if isinstance(value, list):
        return ", ".join(map(_setting, value)) or "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else str(value)

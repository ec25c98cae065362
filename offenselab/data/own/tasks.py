"""Tasks that hold the user's files, or whose labels are renamed to agree with others."""

import dataclasses
import re
from collections.abc import Iterable, Sequence

from offenselab.data.corpus import ABUSE_LABELS, Corpus
from offenselab.data.moderation.corpus import LABELS as MODERATION_LABELS
from offenselab.data.own import labels
from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.labels import LabelMap, listed
from offenselab.data.tasks import TASKS, find_task
from offenselab_lite.errors import UserError, choose
from offenselab_lite.labels import LabelScheme

_MOST_DOUBTS_SHOWN = 5
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# A user's labels take one of these orders, if they are the same. They are those of the tasks of
# version 0.1.0. Never add one, since stored runs on such labels would no longer fit their files.
_ORDERS = (
    *(TASKS[task].labels.names for task in ("davidson", "founta", "abuseval", "toxcom")),
    *(TASKS[task].labels.names for task in ("olid_a", "olid_b", "olid_c")),
    (*TASKS["toxcom"].labels.names, "sexual"),  # The ready model's corpora then had these labels.
)


def parts_of(name: str) -> list[str]:
    return [part.strip() for part in name.split("+")]


def has_custom(names: Iterable[str]) -> bool:
    """Tells whether the user's files are among these tasks, or in a merge among them."""
    return any(CUSTOM in parts_of(name) for name in names)


def resolve_task(
    name: str, own: OwnData, *, like: LabelScheme | None = None, individuals_hateful: bool = False
) -> Corpus:
    """Extends `find_task` with `custom` and the label map. It reads the user's files for labels.

    A task whose labels are all among those of `like` takes that scheme.
    """
    original = {part: original_labels(part, own) for part in parts_of(name)}
    in_files = _labels_in(own) if CUSTOM in original else []
    label_map = own.label_map.within(_renamable(original.values(), in_files))
    if CUSTOM not in original and not label_map:
        task = find_task(name, individuals_hateful=individuals_hateful)
        if like in (None, task.labels) or not _fits(task.labels, like):
            return task
    if len(original) < len(parts_of(name)):
        raise UserError(f"{name} holds a task more than once. Name each task once.")

    renamed = {
        part: scheme if scheme.multi_label and part != CUSTOM else rename(scheme, label_map)
        for part, scheme in original.items()
    }
    if like and all(_fits(scheme, like) for scheme in renamed.values()):
        scheme = like
    else:
        scheme = _with_harmless(_common_scheme(original, renamed), own)
    public = [
        find_task(part, individuals_hateful=individuals_hateful)
        for part in original
        if part != CUSTOM
    ]
    own = dataclasses.replace(
        own if CUSTOM in original else OwnData(),
        label_map=label_map,
        harmless_label=scheme.harmless or "",
    )
    if len(original) == 1 and public:  # In other labels, it is still the same task.
        return dataclasses.replace(public[0], labels=scheme, own=own)
    is_merge = len(original) > 1
    description = f"{' + '.join(original)}, merged and shuffled" if is_merge else "your own posts"
    return Corpus(
        "+".join(original),
        scheme,
        description,
        {part: splits for task in public for part, splits in task.parts.items()},
        own=own,
        individuals_hateful=any(task.individuals_hateful for task in public),
    )


def require_known_names(own: OwnData, tasks: Iterable[str], others: Sequence[str] = ()) -> None:
    """Checks the files' labels, and that the flags name labels of these tasks, or `others`."""
    _require_no_doubts(own, others)
    if not (own.label_map or own.harmless_label):
        return
    schemes = [original_labels(part, own) for name in tasks for part in parts_of(name)]
    in_files = _labels_in(own)
    known = list(dict.fromkeys([*_renamable(schemes, in_files), *others]))
    for old, _ in own.label_map.pairs:
        if labels.find(old, known):
            continue
        if any(labels.find(old, scheme.names) for scheme in schemes):
            raise UserError(
                f"--label_map cannot rename {old!r}, since a post of its task can have several "
                "labels. Take it out of the map."
            )
        choose("--label_map label", old, dict.fromkeys(known))
    renamed = dict.fromkeys(map(own.label_map, [*_renamable([*schemes, *in_files]), *others]))
    if own.harmless_label and not renamed:
        raise UserError(
            "These posts can have several labels each, so the harmless ones are those with none. "
            f"Leave out --harmless_label, and write ok or [] in place of {own.harmless_label!r}."
        )
    if own.harmless_label and not labels.find(own.label_map(own.harmless_label), renamed):
        choose("--harmless_label", own.harmless_label, renamed)


def _require_no_doubts(own: OwnData, known: Sequence[str]) -> None:
    """Refuses a doubtful label, unless a flag names it, or a model or an earlier file has it."""
    settled = [*known, *(name for pair in own.label_map.pairs for name in pair)]
    settled += filter(None, [own.harmless_label])
    for file in own.read().values():
        doubts = [doubt for doubt in file.doubts if not labels.find(doubt.label, settled)]
        if doubts:
            lines = [f"{file.path}: {doubt.message}" for doubt in doubts[:_MOST_DOUBTS_SHOWN]]
            lines += ["Pass a flag once, with commas between its values."] * (len(doubts) > 1)
            raise UserError("\n".join(lines))
        settled += file.names


def require_matched(before: LabelScheme, title: str, own: OwnData) -> None:
    """Refuses a map that misses some of the files' labels, since a slip would add a class."""
    if not own.files or not own.label_map.within(before.names):
        return
    after = before if before.multi_label else rename(before, own.label_map)
    wanted = rename(original_labels(CUSTOM, own), own.label_map)
    if len(wanted.names) > 1 and not _fits(after, wanted):
        strays = (
            name for name in before.names if not labels.find(own.label_map(name), wanted.names)
        )
        raise UserError(
            f"With --label_map, {title} has the labels {listed(after.names)}, and your file has "
            f"{listed(wanted.names)}. {how_to_map(LabelScheme(tuple(strays)), wanted)}"
        )


def how_to_map(lacking: LabelScheme, wanted: LabelScheme, *, either_way: bool = False) -> str:
    """Returns advice on how to map the labels that are not among those wanted."""
    cure = f"Add {_example(lacking, wanted)} to --label_map, choosing from {listed(wanted.names)}."
    back = _example(wanted, lacking) if either_way else ""
    return f"{cure} Or map the other way, with {back} in it." if back else cure


def original_labels(part: str, own: OwnData) -> LabelScheme:
    if part != CUSTOM:
        choose("task", part, dict.fromkeys([*TASKS, CUSTOM]))
        return TASKS[part].labels
    if not own.files:
        raise UserError("custom is the task of your own files. Pass --train_file or --test_file.")
    return _labels_in(own)[0]


def _labels_in(own: OwnData) -> list[LabelScheme]:
    return [
        scheme_of(file.names, file.label_column)
        if file.shares is None
        else LabelScheme(file.names, multi_label=True)
        for file in own.read().values()
    ]


def _example(lacking: LabelScheme, wanted: LabelScheme) -> str:
    strays = [name for name in lacking.names if not labels.find(name, wanted.names)]
    return ",".join(f"{labels.escaped(name)}=?" for name in strays)


def _renamable(schemes: Iterable[LabelScheme], in_files: Iterable[LabelScheme] = ()) -> list[str]:
    """Returns the labels that a map may rename: any class, and all labels of the user's files."""
    classes = (scheme for scheme in schemes if not scheme.multi_label)
    return [name for scheme in (*classes, *in_files) for name in scheme.names]


def scheme_of(names: Iterable[str], column: str = "") -> LabelScheme:
    """Orders labels as `_ORDERS` has them, or else numbers first, then by name."""
    by_key = {labels.key(name): name for name in reversed(list(names))}
    public = ([labels.key(name) for name in names] for names in _ORDERS)
    order = next((keys for keys in public if set(keys) == by_key.keys()), None) or sorted(
        by_key, key=lambda name: (float(name) if _NUMBER.fullmatch(name) else float("inf"), name)
    )
    ordered = tuple(by_key[each] for each in order)
    return LabelScheme(ordered, labels.guess_harmless(ordered, column))


def rename(scheme: LabelScheme, label_map: LabelMap) -> LabelScheme:
    if not label_map.within(scheme.names):
        return scheme
    if scheme.multi_label:
        by_key = {labels.key(name): name for name in map(label_map, scheme.names)}
        return LabelScheme(tuple(by_key.values()), multi_label=True)
    renamed = scheme_of(map(label_map, scheme.names))
    if renamed.harmless or not scheme.harmless:
        return renamed
    return dataclasses.replace(
        renamed, harmless=labels.find(label_map(scheme.harmless), renamed.names)
    )


def _fits(scheme: LabelScheme, within: LabelScheme | None) -> bool:
    if within is None or scheme.multi_label != within.multi_label:
        return False
    return all(labels.find(name, within.names) for name in _needed(scheme))


def _needed(scheme: LabelScheme) -> tuple[str, ...]:
    """Returns the labels that a model must have. Of the moderation labels, those of abuse do."""
    return ABUSE_LABELS if scheme is MODERATION_LABELS else scheme.names


def _common_scheme(
    original: dict[str, LabelScheme], renamed: dict[str, LabelScheme]
) -> LabelScheme:
    """Returns the labels of the part that the others are mapped to, so that a slip adds none."""

    def claim(part: str) -> tuple[bool, int, bool]:
        if renamed[part] is original[part]:
            return True, len(_needed(renamed[part])), part != CUSTOM
        return False, 0, part == CUSTOM

    leader = max(renamed, key=claim)
    for part, scheme in renamed.items():
        if not _fits(scheme, renamed[leader]):
            raise _merge_error(part, leader, original, renamed)
    # A name that is not a usual one may be known as harmless through the other part.
    harmless = next(filter(None, (renamed[part].harmless for part in (leader, *renamed))), None)
    return dataclasses.replace(
        renamed[leader], harmless=harmless and labels.find(harmless, renamed[leader].names)
    )


def _merge_error(
    part: str, leader: str, original: dict[str, LabelScheme], renamed: dict[str, LabelScheme]
) -> UserError:
    one, other = renamed[part], renamed[leader]
    cure = how_to_map(one, other, either_way=one is original[part] and other is original[leader])
    if one.multi_label and other.multi_label:
        cure = "Give yours the same names with --label_map, or pass one as --source_task."
    elif one.multi_label or other.multi_label:
        cure = "Only one of them has one label a post. Pass the other as --source_task."
    return UserError(
        f"Cannot merge {part} ({listed(one.names)}) with {leader} ({listed(other.names)}). {cure}"
    )


def _with_harmless(scheme: LabelScheme, own: OwnData) -> LabelScheme:
    if scheme.multi_label or not (wanted := own.harmless_label):
        return scheme if own.harmless_label is None else dataclasses.replace(scheme, harmless=None)
    found = labels.find(wanted, scheme.names) or labels.find(own.label_map(wanted), scheme.names)
    return dataclasses.replace(scheme, harmless=found or scheme.harmless)

"""Every setting, declared once, as a field of a dataclass.

The flags, the subcommands' options, the keywords of `train`, the checks and the reference are all
made from these fields. `fields.py` says what a field can declare.
"""

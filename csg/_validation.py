"""Checking options, by dataclass fields that carry their own help and limits, so that each is defined once."""

import dataclasses
import difflib
import numbers
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np


def setting(default: Any, kind: type, help: str, **rules: Any) -> Any:
    """A field. rules: `low`, `high`, `choices`, and for other types `many`, `or_callable`, `or_int` and so on."""
    return dataclasses.field(default=default, metadata={"kind": kind, "help": help, **rules})


def checked(name: str, value: Any, kind: type, **rules: Any) -> Any:
    """`value` as a plain `kind`, or an error that names the option."""
    if isinstance(value, rules.get("or_type", ())):
        return value
    if isinstance(value, str) and value == rules.get("or_word"):
        return str(value)
    if rules.get("or_bool") and isinstance(value, bool | np.bool_):
        return bool(value)
    if rules.get("many") and isinstance(value, tuple | list):
        return tuple(checked(name, item, kind, **{**rules, "many": False, "or_bool": False}) for item in value)
    if rules.get("or_int") and isinstance(value, numbers.Integral):
        return checked(name, value, int, low=0, high=2**31)
    accepted: Any = {int: numbers.Integral, float: numbers.Real, bool: (bool, np.bool_)}.get(kind, kind)
    if type(value) is not kind and (not isinstance(value, accepted) or (kind is not bool and isinstance(value, bool))):
        wanted = f"True, False or {kind.__name__}s" if rules.get("or_bool") else f"of type {kind.__name__}"
        wanted += f" or {rules['or_word']!r}" if "or_word" in rules else ""
        raise TypeError(f"{name} must be {wanted}, not {value!r}")
    if "choices" in rules and value not in rules["choices"]:
        raise ValueError(f"{name} must be one of {', '.join(rules['choices'])}, not {value!r}")
    if "low" in rules and not rules["low"] <= value <= rules["high"]:
        raise ValueError(f"{name} must be from {rules['low']:,} to {rules['high']:,}, not {value!r}")
    return kind(value)


def check_fields(settings: Any) -> None:
    """Check each field of a frozen dataclass, and make it a plain Python value."""
    for field in setting_fields(settings.__class__):
        value = getattr(settings, field.name)
        if value is not field.default and not (callable(value) and field.metadata.get("or_callable")):
            object.__setattr__(settings, field.name, checked(field.name, value, **field.metadata))


@cache
def setting_fields(settings: Any) -> tuple[dataclasses.Field[Any], ...]:
    """The fields of a class that `setting` made."""
    return tuple(field for field in dataclasses.fields(settings) if field.metadata)


def setting_names(settings: type) -> list[str]:
    return [field.name for field in setting_fields(settings)]


def reject_unknown(given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the options are {', '.join(known)}"
            raise TypeError(f"unknown option {name!r}; {hint}")


def checked_threads(threads: int | None) -> int | None:
    """None for every core, which -1 also means."""
    return None if threads in (None, -1) else checked("threads", threads, int, low=1, high=1024)

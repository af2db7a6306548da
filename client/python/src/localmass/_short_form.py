"""Writes a measure as the command's short form, such as "normal(0, 2)"."""

from typing import Any

from localmass.v1.measure_pb2 import Measure


def short_form(measure: Measure) -> str | None:
    """None where the short form cannot hold all of the measure."""
    set_fields = measure.ListFields()
    if len(set_fields) != 1 or measure.WhichOneof("kind") in (None, "pooled"):
        return None
    [(kind, family)] = set_fields
    if isinstance(family, Measure):
        inner = short_form(family)
        return inner and f"{kind.name}({inner})"
    for field in family.DESCRIPTOR.fields:
        if field.type != field.TYPE_DOUBLE and field.message_type != Measure.DESCRIPTOR:
            return None
    if kind.name == "contrast":
        return None

    arguments: list[str] = []
    for field, value in sorted(family.ListFields(), key=lambda each: each[0].index):
        is_list = not isinstance(value, float | Measure)
        texts = [_text(each) for each in (value if is_list else [value])]
        if None in texts:
            return None
        text = ", ".join(map(str, texts))
        if is_list and field.message_type is not None:
            arguments.append(text)
            continue
        if len(texts) > 1:
            text = f"[{text}]"
        follows_gap = len(arguments) < field.index
        arguments.append(f"{field.name}={text}" if follows_gap else text)
    return f"{kind.name}({', '.join(arguments)})"


def _text(value: Any) -> str | None:
    if isinstance(value, Measure):
        return short_form(value)
    return repr(value).removesuffix(".0")

"""Makes the law of some formulas of a measure's coordinates."""

from typing import Any, overload

from localmass._given import given
from localmass._user_model import AnyMeasure, UserModel, derived_from
from localmass.v1.measure_pb2 import Derived, Measure, Variable


@overload
def derive(measure: UserModel, /, *definitions: str, **formulas: str) -> UserModel: ...
@overload
def derive(measure: Any, /, *definitions: str, **formulas: str) -> Measure: ...
def derive(measure: Any, /, *definitions: str, **formulas: str) -> AnyMeasure:
    """The joint law of quantities, given as "d = b[0] - b[1]" or as d="b[0] - b[1]".

    `measure` is a Measure, a user's model, or whatever localmass.draws takes. A formula
    may use its variables and their elements, and the quantities before it. Coordinates
    without names are w[0], w[1] and so on.
    """
    pairs = [*map(_name_and_formula, definitions), *formulas.items()]
    if not pairs:
        raise ValueError('give at least one quantity, such as "d = b[0] - b[1]"')
    for name, formula in pairs:
        if not isinstance(formula, str):
            raise TypeError(
                f"{name} is {type(formula).__name__}; give a formula's text"
            )
    quantities = [Derived.Quantity(name=name, formula=text) for name, text in pairs]
    source = given(measure)
    made = Measure(
        derived=Derived(measure=source.message(), quantities=quantities),
        variables=[Variable(name=name) for name, _ in pairs],
    )
    model = source.value
    return derived_from(model, made) if isinstance(model, UserModel) else made


def _name_and_formula(definition: str) -> tuple[str, str]:
    if not isinstance(definition, str):
        raise TypeError(
            f"a definition is {type(definition).__name__}; give each as its own "
            'string, such as "d = b[0] - b[1]"'
        )
    name, equals, formula = definition.partition("=")
    if not equals or not name.strip().isidentifier() or formula.startswith("="):
        raise ValueError(f"{definition!r} is not of the form NAME = FORMULA")
    return name.strip(), formula.strip()

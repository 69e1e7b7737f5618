"""Which method runs when hidden causes are allowed for."""

from headwater.errors import HeadwaterError, listed
from headwater.methods.base import Option
from headwater.methods.fci import PagMethod
from headwater.methods.gfci import GFCI
from headwater.methods.registry import METHODS

_HIDDEN = Option(bool, "Allow for hidden common causes.")


def method_for(method: str, hidden: object) -> str:
    """The name of the method to run. The benchmark suite `fci` backs the default."""
    name = str(method).lower()
    if not _HIDDEN.checked("hidden", hidden) or name not in METHODS:
        return method
    if name == "auto":
        return GFCI.name
    able = [other for other, cls in METHODS.items() if issubclass(cls, PagMethod)]
    if name not in able:
        raise HeadwaterError(
            f"The option hidden asks for a PAG, which the method {name} does not give. "
            f"Leave method out, or use one of {listed(able)}."
        )
    return method

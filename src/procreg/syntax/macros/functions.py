"""The macro functions, and the macros that SAS supplies. Arguments arrive resolved."""

import math
import os
import re
from collections.abc import Callable
from contextlib import suppress

from procreg.errors import SasError, UnsupportedError
from procreg.record import record
from procreg.syntax.macros import arithmetic
from procreg.syntax.macros.environment import MacroEnvironment, check_name
from procreg.syntax.masking import mask, unmask
from procreg.syntax.spans import SourceSpan

_PUNCTUATION = re.compile(r"""'[^']*'|"[^"]*"|[(),]""")
_FUNCTION_CALL = re.compile(r"([A-Za-z_]\w*)\s*\((.*)\)", re.DOTALL)
_DATE_LITERAL = re.compile(r"""(['"])([^'"]+)\1(dt|d|t)\b""", re.IGNORECASE)
_DATE_INFORMATS = {"d": "date11.", "t": "time20.", "dt": "datetime32."}
_WORD_DELIMITERS = " !$%&()*+,-./;<^|"
_CONVERSIONS: dict[str, Callable[[float], int]] = {
    # Like the DATA step's, they take a value within 1e-12 of an integer for that integer.
    "ceil": lambda value: math.ceil(value - 1e-12),
    "floor": lambda value: math.floor(value + 1e-12),
    "integer": lambda value: math.trunc(value + math.copysign(1e-12, value)),
}


@record(slots=True)
class MacroFunction:
    """`apply` takes the environment, the call's place and the arguments, still masked."""

    apply: Callable[..., object]
    least: int = 1
    most: int = 1  # if 1, commas are part of the argument
    strips: bool = True

    def call(self, environment: MacroEnvironment, span: SourceSpan, text: str) -> str:
        arguments = [text] if self.most == 1 else split_arguments(text)
        if not self.least <= len(arguments) <= self.most:
            fault = "few arguments."
            if len(arguments) > self.most:
                fault = "many arguments. If a value holds commas, put it in %BQUOTE()."
            raise SasError(f"Macro function {span.text.upper()} has too {fault}")
        if self.strips:
            arguments = [argument.strip() for argument in arguments]
        return str(self.apply(environment, span, *arguments))


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are outside quotes and parentheses."""
    arguments = []
    depth = start = 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "," and depth <= 0:
            arguments.append(text[start : mark.start()])
            start = mark.end()
    return [*arguments, text[start:]]


def _sysevalf(
    environment: MacroEnvironment, span: SourceSpan, text: str, conversion: str = ""
) -> str:
    def date_value(literal: re.Match[str]) -> str:
        arguments = [literal[2], _DATE_INFORMATS[literal[3].lower()]]
        return environment.host.call_function("inputn", arguments, "best32.", span.position())

    value = arithmetic.evaluate_float(_DATE_LITERAL.sub(date_value, text), environment.in_delimiter)
    conversion = conversion.lower()
    if conversion == "boolean":
        return str(int(value != 0 and not math.isnan(value)))
    if conversion and conversion not in ("int", *_CONVERSIONS):
        raise SasError("The conversion of %SYSEVALF must be BOOLEAN, CEIL, FLOOR or INTEGER.")
    if math.isnan(value):
        environment.host.log.note("The result of %SYSEVALF is a missing value.", span.position())
    elif conversion:
        value = _CONVERSIONS.get(conversion, _CONVERSIONS["integer"])(value)
    return arithmetic.format_float(value)


def _sysfunc(environment: MacroEnvironment, span: SourceSpan, call: str, format: str = "") -> str:
    parts = _FUNCTION_CALL.fullmatch(call)
    if not parts:
        raise SasError("%SYSFUNC needs a function and its arguments, as in %SYSFUNC(today()).")
    environment.symbols.watcher.called(parts[1])
    texts = split_arguments(parts[2]) if parts[2].strip() else []
    arguments = [unmask(text.strip()) for text in texts]
    return environment.host.call_function(
        parts[1], arguments, unmask(format) or None, span.position()
    )


def _scan(
    environment: MacroEnvironment,
    span: SourceSpan,
    text: str,
    n: str,
    delimiters: str = "",
    flags: str = "",
) -> str:
    text, number, delimiters = unmask(text), environment.integer(n), unmask(delimiters)
    if flags:
        arguments = [text, str(number), delimiters, unmask(flags)]
        return environment.host.call_function("scan", arguments, None, span.position())
    words = re.findall(f"[^{re.escape(delimiters or _WORD_DELIMITERS)}]+", text)
    return words[number - (number > 0)] if 0 < abs(number) <= len(words) else ""


def _substr(
    environment: MacroEnvironment, span: SourceSpan, text: str, start: str, length: str = ""
) -> str:
    first = environment.integer(start) - 1
    last = first + environment.integer(length) if length else len(text)
    wrong = 2 if not 0 <= first < len(text) else 3 if not first <= last <= len(text) else 0
    if wrong:
        environment.host.log.warning(
            f"Argument {wrong} to macro function {span.text.upper()} is out of range.",
            span.position(),
        )
    return "" if wrong == 2 else unmask(text[first : max(first, last)])


def _superq(environment: MacroEnvironment, span: SourceSpan, name: str) -> str:
    value = environment.symbols.get(check_name(name))
    if value is None:
        environment.unresolved(f"&{name}", span, needed=True)
    return mask(value or "", triggers=True)


def _sysget(environment: MacroEnvironment, span: SourceSpan, name: str) -> str:
    value = os.environ.get(unmask(name))
    if value is None:
        message = f"The environment variable {unmask(name)} is not defined."
        environment.host.log.warning(message, span.position())
    return value or ""


def _symlocal(environment: MacroEnvironment, _: SourceSpan, name: str) -> int:
    name = check_name(name)
    return int(any(name in table for _, table in environment.symbols.locals))


def _symglobl(environment: MacroEnvironment, _: SourceSpan, name: str) -> int:
    name = check_name(name)
    return int(name in environment.symbols.globals or name in environment.symbols.automatic)


def _web_drop_table(environment: MacroEnvironment, span: SourceSpan, table: str) -> str:
    table = unmask(table)
    with suppress(UnsupportedError):  # a refused step would have made it
        if environment.host.call_function("exist", [table], None, span.position()) != "1":
            return ""
    library, _dot, member = table.rpartition(".")
    return f"proc datasets lib={library or 'work'} nolist nowarn; delete {member}; quit;"


def _web_open_table(environment: MacroEnvironment, span: SourceSpan, table: str) -> str:
    environment.host.log.note(f"SAS Studio would now show the table {unmask(table)}.")
    return ""


def _verify(text: str, allowed: str) -> int:
    return next((i for i, character in enumerate(text, 1) if character not in allowed), 0)


def _datatyp(text: str) -> str:
    number = re.fullmatch(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[de][+-]?\d+)?", text, re.IGNORECASE)
    return "NUMERIC" if number else "CHAR"


def _of_text(function: Callable[..., object], count: int = 1) -> MacroFunction:
    """A function of nothing but its arguments' plain text."""
    return MacroFunction(lambda _, __, *texts: function(*map(unmask, texts)), count, count)


def _masking(function: MacroFunction) -> MacroFunction:
    def apply(*arguments: object) -> str:
        return mask(str(function.apply(*arguments)), triggers=True)

    return MacroFunction(apply, function.least, function.most)


# Each of these has a second form, with Q before its name, that masks the result.
_PAIRED = {
    "cmpres": _of_text(lambda text: " ".join(text.split())),
    "left": _of_text(str.lstrip),
    "lowcase": _of_text(str.lower),
    "scan": MacroFunction(_scan, 2, 4),
    "substr": MacroFunction(_substr, 2, 3),
    "sysfunc": MacroFunction(_sysfunc, 1, 2),
    "trim": _of_text(str.rstrip),
    "upcase": _of_text(str.upper),
}
_QUOTE = MacroFunction(lambda _, __, text: mask(text), strips=False)
_QUOTE_ALL = MacroFunction(lambda _, __, text: mask(text, triggers=True), strips=False)

FUNCTIONS = {
    **_PAIRED,
    **{f"q{name}": _masking(function) for name, function in _PAIRED.items()},
    **dict.fromkeys(("str", "quote", "bquote"), _QUOTE),
    **dict.fromkeys(("nrstr", "nrquote", "nrbquote"), _QUOTE_ALL),
    "datatyp": _of_text(_datatyp),
    "eval": MacroFunction(lambda environment, _, text: environment.integer(text)),
    "index": _of_text(lambda text, part: text.find(part) + 1 if part else 0, 2),
    "length": _of_text(len),
    "superq": MacroFunction(_superq),
    "symexist": MacroFunction(
        lambda env, _, name: int(env.symbols.get(check_name(name)) is not None)
    ),
    "symglobl": MacroFunction(_symglobl),
    "symlocal": MacroFunction(_symlocal),
    "sysevalf": MacroFunction(_sysevalf, 1, 2),
    "sysget": MacroFunction(_sysget),
    "sysmacexist": MacroFunction(lambda env, _, name: int(check_name(name) in env.symbols.macros)),
    "unquote": _of_text(str),
    "verify": _of_text(_verify, 2),
    "web_drop_table": MacroFunction(_web_drop_table),
    "web_open_table": MacroFunction(_web_open_table),
}
# SAS writes these as macros, so a program may define its own of the same name.
_AUTOCALL = re.compile(r"q?(?:cmpres|left|lowcase|trim)|datatyp|verify|web_\w+")
UNSUPPORTED = re.compile(
    r"q?k(?:cmpres|index|left|length|lowcase|scan|substr|trim|upcase|verify)|compstor|ds2csv"
    r"|sysmacexec|sysmexecdepth|sysmexecname|sysprod|sysrc|tslit|annomac|plotit|modstyle"
    r"|dftest|dfpvalue|boxcoxar|logtest|ar|ma|pdl|eqar|choiceff"
    r"|distance|lowess|treedisc|sg\w+|mkt\w+|phchoice|marginal|paint|grtitle|modtmplt|tplot"
    r"|postsum|postint|sumint|cater|tadplot|ess|geweke|gelman|heidel|mcse|raftery|postacf"
    r"|postcor|postcov|cif|emicm|icstest|ice|nlmeans|nlest|nlestimate|margins|powtable|glimmix"
    r"|nlinmix|adx\w+|qklowcas|dq(?:load|putloc|unload)|arm(?:end|gtid|init|stop|strt|updt)"
    r"|perf(?:end|init|stop|strt)|colormac|helpano|centroid|maplabel|stpbegin|stpend"
)


def is_function(name: str) -> bool:
    """Whether a name is built in, and so reserved."""
    return name.lower() in FUNCTIONS and not _AUTOCALL.fullmatch(name.lower())

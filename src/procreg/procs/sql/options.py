"""The options of PROC SQL and RESET."""

from dataclasses import replace

from procreg.record import record
from procreg.syntax.datasets import ROW_NUMBER
from procreg.syntax.kinds import Choice
from procreg.syntax.options import Option, Options, OptionTable, flags

_SWITCHES = ("print", "number", "double", "exec", "errorstop", "remerge")
# Under these, which are SAS's defaults or only guide its optimizer, the results are the same.
_NO_EFFECT = (
    "nofeedback noflow nostimer noprompt noexitcode constdatetime warnrecurs nowarnrecurs "
    "ipassthru noipassthru threads nothreads"
)

OPTIONS = OptionTable(
    *flags(" ".join(f"{name} no{name}" for name in _SWITCHES)),
    *flags(_NO_EFFECT),
    Option("undo_policy", Choice("none optional required")),  # a failed statement is always undone
    Option("outobs", ROW_NUMBER),
    Option("inobs", ROW_NUMBER),
    cosmetic=(
        "feedback flow stimer _method _tree sortmsg nosortmsg buffersize ubufsize "
        "magic dictdiag nodictdiag reduceputobs reduceputvalues"
    ),
    unsupported=("dquote loops prompt sortseq exitcode noconstdatetime reduceput stopontrunc"),
)


@record
class SqlSettings:
    """Each field has the name of its option."""

    print: bool = True
    number: bool = False
    double: bool = False
    exec: bool = True
    errorstop: bool = False
    remerge: bool = True
    outobs: int | None = None
    inobs: int | None = None

    def under(self, options: Options) -> "SqlSettings":
        changes = {}
        for setting in options.settings:
            name = setting.option.name
            if name in ("outobs", "inobs", *_SWITCHES):
                changes[name] = setting.value
            elif name.removeprefix("no") in _SWITCHES:
                changes[name.removeprefix("no")] = False
        return replace(self, **changes)

"""The statements of PROC UNIVARIATE that draw: HISTOGRAM, QQPLOT, PROBPLOT, CDFPLOT and INSET."""

from procreg.errors import unsupported
from procreg.procs.descriptive.univariate.options import KEYWORDS
from procreg.procs.shared.statistics import STATISTICS, numbers_between
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import FORMAT, NUMBERS, TEXT, Choice, Number, Reader, read_format
from procreg.syntax.options import Kind, Option, OptionTable, flags, keyword
from procreg.syntax.source import Fragment
from procreg.syntax.statements import StatementSpec
from procreg.syntax.variables import parse_variables

# The symbols of each family's location or threshold, its scale, and any shape.
FAMILIES = {
    "normal": ("mu", "sigma"),
    "lognormal": ("theta", "zeta", "sigma"),
    "exponential": ("theta", "sigma"),
    "gamma": ("theta", "sigma", "alpha"),
    "weibull": ("theta", "sigma", "c"),
}
_ROLES = ("threshold", "scale", "shape")
_ALIASES = {"normal": "norm", "lognormal": "lnorm", "exponential": "exp", "weibull": "weib"}
CURVE_KEYWORDS = {
    "mean": "Mean",
    "std": "Std Deviation",
    "ksd": "Kolmogorov-Smirnov D",
    "ksdpval": "Pr > D",
    "cvm": "Cramer-von Mises W-Sq",
    "cvmpval": "Pr > W-Sq",
    "ad": "Anderson-Darling A-Sq",
    "adpval": "Pr > A-Sq",
}
_SPELLINGS = {name: name for name in KEYWORDS} | {"normaltest": "normal", "pnormal": "probn"}
_SPELLINGS |= {a: name for name in KEYWORDS if name in STATISTICS for a in STATISTICS[name].aliases}
_DISTRIBUTIONS = "beta gumbel igauss pareto power rayleigh sb su weibull2 w2"
_OTHER_KEYWORDS = f"""{_DISTRIBUTIONS} kernel gini mad qn sn geomean nexcl data chisq pchisq df
    cp cpk cpl cpu cpm k lsl usl target pctlss pctgtr pctbet"""
_KERNEL_SHAPE = Choice("normal|n quadratic|q triangular|t")
_CURVE_LOOKS = "color colors l w fill cfill pfill"
_LOOKS = """
    annotate anno annokey barlabel barwidth caxis caxes cbarline cfill cframe cframeside cframetop
    cgrid chref clipref clipcurves color contents cprop cstatref ctext ctextside ctexttop cvref
    description des font frontref grid haxis height hminor hoffset hreflabels hreflabpos infont
    inheight interbar intertile lgrid lhref lstatref lvref maxnbin maxsigmas name ncols ncol nrows
    nrow noframe nohlabel nolegend nocurvelegend novlabel novtick odsfootnote odsfootnote2
    odstitle2 outward pctlaxis pctlminor pctlorder pfill rotate square statref statreflabels
    turnvlabels vaxis vaxislabel vminor voffset vreflabels vreflabpos waxis wbarline wgrid legend
    nospeclegend speclegend
    ca ch ct cv hm vm lh lv hreflabel hreflab vreflabel vreflab turnvlabel whref wvref wstatref
    statreflabel statreflab statrefsubchar nocdflegend nolinelegend nolinel noobslegend noobsl
    nospecl notabcontents barfill curvelegend nocurvel clipspec midptaxis pctaxis cdfsymbol
    probsymbol qqsymbol gridchar bmcfill bmcframe bmcolor bmmargin
"""


@record
class InsetEntry:
    """A keyword inside NORMAL(...) and the like is about the plot's curve of that `family`."""

    keyword: str
    label: str | None
    format: str
    family: str = ""


def _parse_inset(fragment: Fragment) -> list[InsetEntry]:
    return _entries(Cursor(fragment))


def _entries(cursor: Cursor, family: str = "") -> list[InsetEntry]:
    entries: list[InsetEntry] = []
    while not cursor.at_end:
        position, word = cursor.position, cursor.word()
        if word.lower() in _OTHER_KEYWORDS.split():
            raise unsupported(f"Keyword {word.upper()} of the INSET statement", position)
        named = next((f for f in FAMILIES if word.lower() in (f, _ALIASES.get(f))), None)
        if named and not family:
            inside = _entries(cursor.group(), named) if cursor.sees("group") else []
            entries += inside or [InsetEntry(name, None, "", named) for name in FAMILIES[named]]
            continue
        spellings = _SPELLINGS
        if family:
            spellings = {name: name for name in (*CURVE_KEYWORDS, *FAMILIES[family])}
            spellings |= zip(_ROLES, FAMILIES[family], strict=False)
        name = keyword(word, spellings, "keyword of the INSET statement", position, None)
        label, form = None, ""
        while cursor.sees("symbol", "=") or cursor.sees("group"):
            if cursor.accept("="):
                label = cursor.text()
            else:
                form = read_format(cursor.group())
        entries.append(InsetEntry(name, label, form, family))
    return entries


def _or_estimate(kind: Kind) -> Reader:
    def read(cursor: Cursor) -> float | None:
        return None if cursor.accept("est") else kind.read(cursor, "The parameter")

    return Reader(f"{kind.description} or EST", read)


def _bin_positions(cursor: Cursor) -> list[float]:
    return [] if cursor.accept("key", "uniform") else NUMBERS.read(cursor, "")


def _bandwidths(cursor: Cursor) -> list[float]:
    if cursor.sees("word", "sjpi"):
        raise unsupported("C=SJPI", cursor.position)
    return [] if cursor.accept("mise") else numbers_between(0, 1000).read(cursor, "C")


def _kernel_shapes(cursor: Cursor) -> list[str]:
    shapes = [_KERNEL_SHAPE.read(cursor, "K")]
    while cursor.sees("word", *_KERNEL_SHAPE.choices):
        shapes.append(_KERNEL_SHAPE.read(cursor, "K"))
    return shapes


def _corner(cursor: Cursor) -> str:
    return "" if cursor.sees("group") and cursor.take() else cursor.word().lower()


def _threshold(cursor: Cursor) -> float:
    if cursor.sees("word", "est"):
        raise unsupported("THETA=EST", cursor.position)
    return cursor.number()


def _curves(*more: Option) -> list[Option]:
    """An option for each family, whose parentheses hold its parameters and `more`."""
    kinds = {"mu": Number(), "zeta": Number(-700, 700)}
    curve_options = []
    for family, symbols in FAMILIES.items():
        parameters = [
            Option(symbol, Reader("number", _threshold), aliases=(role,))
            if symbol == "theta"
            else Option(
                symbol,
                _or_estimate(kinds.get(symbol, Number(0, exclusive=True))),
                aliases=() if family == "normal" else (role,),
            )
            for symbol, role in zip(symbols, _ROLES, strict=False)
        ]
        looks = f"{_CURVE_LOOKS} contents" + ("" if "c" in symbols else " c")
        table = OptionTable(*parameters, *more, cosmetic=looks)
        aliases = [_ALIASES[family]] if family in _ALIASES else []
        curve_options.append(Option(family, aliases=aliases, arguments=table))
    return curve_options


_LINES = _curves()
_FITS = _curves(
    *flags("noprint midpercents"),
    Option("percents", numbers_between(0, 100), (1, 5, 10, 25, 50, 75, 90, 95, 99), ("percent",)),
)
_KERNEL = OptionTable(
    Option("c", Reader("numbers or MISE", _bandwidths), ()),
    Option("k", Reader(_KERNEL_SHAPE.description, _kernel_shapes), ("normal",)),
    cosmetic=_CURVE_LOOKS,
    unsupported="lower upper",
)
_SHARED = (
    Option("href", NUMBERS, ()),
    Option("vref", NUMBERS, ()),
    Option("odstitle", TEXT),
    Option("overlay"),
)
_POSITIONS = Reader("numbers", _bin_positions)

CDFPLOT = StatementSpec(
    "cdfplot",
    parse_variables,
    OptionTable(
        *_SHARED,
        *_LINES,
        Option("vscale", Choice("percent proportion"), "percent"),
        cosmetic=_LOOKS,
        unsupported=f"{_DISTRIBUTIONS} noecdf",
    ),
    aliases=("cdf",),
)
QUANTILE_PLOTS = tuple(
    StatementSpec(
        name,
        parse_variables,
        OptionTable(
            *_SHARED,
            *_LINES,
            cosmetic=_LOOKS,
            unsupported=f"{_DISTRIBUTIONS} nadj rankadj pctlscale cpkref cpkscale noadj",
        ),
        aliases=(alias,),
    )
    for name, alias in (("qqplot", "qq"), ("probplot", "prob"))
)
PLOT_STATEMENTS: tuple[StatementSpec, ...] = (
    StatementSpec(
        "histogram",
        parse_variables,
        OptionTable(
            *_SHARED,
            *_FITS,
            Option("kernel", arguments=_KERNEL),
            Option("midpoints", _POSITIONS, ()),
            Option("endpoints", _POSITIONS, (), bare=()),
            Option("nmidpoints", Number(1, 1000, whole=True)),
            Option("nendpoints", Number(2, 1000, whole=True)),
            Option("vscale", Choice("percent count proportion"), "percent"),
            *flags("noplot|nochart nobars midpercents"),
            cosmetic=_LOOKS,
            unsupported=(
                f"{_DISTRIBUTIONS} outhistogram outhist outkernel rtinclude hanging "
                "forcehist hang bmplot outfit"
            ),
        ),
        aliases=("hist",),
    ),
    *QUANTILE_PLOTS,
    CDFPLOT,
    StatementSpec(
        "inset",
        _parse_inset,
        OptionTable(
            Option("position", Reader("compass point", _corner), "", aliases=("pos",)),
            Option("format", FORMAT, ""),
            Option("header", TEXT, ""),
            cosmetic=(
                "cfill cfillh cframe cheader cshadow ctext data font height ncols noframe "
                "refpoint gutter ct"
            ),
        ),
    ),
)

"""The rules of PLOTS(globals)=(requests), which are the same in every procedure."""

from collections.abc import Sequence
from typing import Any

from procreg.output.delivery import Delivery
from procreg.record import record
from procreg.syntax.options import Options, Setting


@record
class PlotRequests:
    """A default plot is drawn unless ONLY or NONE is given. Any other needs its request, or ALL."""

    levels: Sequence[Options]  # the requests of the PROC statement, then of a later one
    globals: Options

    @classmethod
    def of(cls, options: Options) -> "PlotRequests":
        """From the options of a PROC statement."""
        return cls((), options.arguments("plots")).within(options)

    def within(self, options: Options) -> "PlotRequests":
        """For a statement whose own PLOTS=, if it has one, replaces the PROC statement's."""
        if "plots" not in options:
            return self
        return PlotRequests((*self.levels, options["plots"]), self.globals)

    @property
    def is_written(self) -> bool:
        return bool(self.levels)

    def names(self, request: str) -> bool:
        """Whether this very request was written."""
        return self.is_written and request in self.levels[-1]

    def asks(self, request: str) -> bool:
        return self.names(request) or self.names("all")

    def allows(self, request: str, by_default: bool = False) -> bool:
        wanted = self.asks(request) or (by_default and "only" not in self.globals)
        return wanted and not self.names("none")

    def wanted(self, output: Delivery, name: str, request: str, by_default: bool = False) -> bool:
        """Whether to draw the plot with this ODS name."""
        return self.allows(request, by_default) and output.wants_plot(name, self.asks(request))

    def settings(self, request: str) -> list[Setting]:
        """The global options, then those of ALL, then the request's own."""
        places = [
            level.arguments(n) for level in self.levels for n in ("all", request) if n in level
        ]
        with_options = [place for place in (self.globals, *places) if place is not None]
        return [setting for place in with_options for setting in place.settings]

    def value(self, request: str, option: str) -> Any:
        """The last that `settings` has for this option, or None."""
        return {s.option.name: s.value for s in self.settings(request)}.get(option)

    def has(self, request: str, switch: str) -> bool:
        return switch in self.switches(request)

    def switches(self, request: str) -> set[str]:
        return {setting.option.name for setting in self.settings(request)}

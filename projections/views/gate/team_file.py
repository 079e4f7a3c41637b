"""What a `.wakeledger.toml` relaxes, in words. `check` imports this, so it must not need the log."""

from collections.abc import Iterable, Mapping

from projections.language import _
from projections.views.phrases import visible

TEAM_FILE = ".wakeledger.toml"


def relaxation_lines(relax: Mapping[str, Iterable[str]], rebuildable: Iterable[str]) -> list[str]:
    lines = [
        f"{rule}: {_('the rule is off') if pattern == '*' else pattern}"
        for rule, patterns in relax.items()
        for pattern in patterns
    ]
    lines += [_("anything called {name} may be deleted").format(name=name) for name in rebuildable]
    return [visible(line).replace("\n", "⏎") for line in lines]

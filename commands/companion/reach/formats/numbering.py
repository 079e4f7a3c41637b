"""Works out the numbers that Word puts before clauses and list items, which the file does not store."""

import re

from commands.companion.reach.formats.marks import in_font
from commands.companion.reach.formats.package import Element, attribute, child, is_on, value

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_SERIES = {
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
}
LARGEST_SPELLED = 999


class Numbering:
    """Counts a document's numbered paragraphs, which must be given in their order."""

    def __init__(self, definitions: Element | None) -> None:
        lists, kinds = (
            () if definitions is None else definitions.findall(f"{{*}}{name}")
            for name in ("num", "abstractNum")
        )
        self._lists = {attribute(each, "numId"): each for each in lists}
        self._kinds = {attribute(each, "abstractNumId"): each for each in kinds}
        self._by_style = {value(each, "styleLink"): each for each in kinds if value(each, "styleLink")}
        self._counts: dict[Element, dict[int, int]] = {}  # Lists of one kind go on from each other.
        self._begun: set[tuple[str | None, int]] = set()

    def next_label(self, list_id: str | None, depth: int) -> str:
        chosen = self._lists.get(list_id)
        kind = self._kinds.get(value(chosen, "abstractNumId"))
        kind = self._by_style.get(value(kind, "numStyleLink"), kind)
        if chosen is None or kind is None:
            return ""
        levels = {_depth(each): each for each in (*kind.iter("{*}lvl"), *chosen.iter("{*}lvl"))}
        restarts = {_depth(each): value(each, "startOverride") for each in chosen.iter("{*}lvlOverride")}

        def start(at: int) -> int:
            return int(restarts.get(at) or value(levels.get(at), "start") or 0)

        counts = self._counts.setdefault(kind, {})
        if restarts.get(depth) and (list_id, depth) not in self._begun:
            counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts[depth] + 1 if depth in counts else start(depth)
        for at in levels:
            if at < depth:
                counts.setdefault(at, start(at))
            elif at > depth and depth < int(value(levels[at], "lvlRestart") or at):
                counts.pop(at, None)

        def shown(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            legal = is_on(child(levels.get(depth), "isLgl"))
            return numeral(counts.get(at, start(at)), None if legal else value(levels.get(at), "numFmt"))

        if value(levels.get(depth), "numFmt") == "bullet":
            return "  " * min(depth, 8) + _bullet(levels[depth])
        return re.sub(r"%(\d)", shown, value(levels.get(depth), "lvlText") or "")


def numeral(number: int, style: str | None) -> str:
    """A number in one of Word's styles. A style that is not known gets digits, which have the same value."""
    if style == "none":
        return ""
    if style is None or not 0 < number <= LARGEST_SPELLED:
        return str(number)
    if style.endswith(("Letter", "Roman")):
        repeats, letter = divmod(number - 1, 26)
        text = _roman(number) if style.endswith("Roman") else chr(ord("a") + letter) * (repeats + 1)
        return text.upper() if style.startswith("upper") else text
    if re.match("(chinese|japanese|taiwanese)Counting", style):
        return _chinese(number)
    series = _SERIES.get(style.removesuffix("Chinese"), "")
    return series[number - 1 : number] or str(number).zfill(2 if style == "decimalZero" else 1)


def _bullet(level: Element) -> str:
    """A bullet is shown as a dot, unless it is a box or a tick, which may be a checklist's answer."""
    drawn = in_font(value(level, "lvlText") or "", attribute(child(level, "rPr/rFonts"), "ascii"))
    return drawn if drawn and drawn in "☐☑☒✓✔✗✘" else "•"


def _depth(level: Element) -> int:
    return int(attribute(level, "ilvl") or 0)


def _roman(number: int) -> str:
    text = ""
    for letters, worth in _ROMAN.items():
        count, number = divmod(number, worth)
        text += letters * count
    return text


def _chinese(number: int) -> str:
    places = zip(f"{number:03}", ("百", "十", ""), strict=True)
    text = "".join(
        "零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + unit for digit, unit in places
    )
    return re.sub("^一十", "十", text.strip("零"))

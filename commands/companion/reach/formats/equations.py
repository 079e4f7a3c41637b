"""Writes an Office equation on one line, with brackets around each of its parts."""

from commands.companion.reach.formats.package import Element, child, is_on, name_of, value

_SHAPES = {
    "f": "({num})/({den})",
    "sSup": "{e}^({sup})",
    "sSub": "{e}_({sub})",
    "sSubSup": "{e}_({sub})^({sup})",
    "sPre": "_({sub})^({sup}){e}",
    "limLow": "{e}_({lim})",
    "limUpp": "{e}^({lim})",
    "func": "{fName}({e})",
    "bar": "bar({e})",
}
_PARTS = ("e", "num", "den", "sub", "sup", "lim", "fName", "deg")


def equation(element: Element) -> str:
    return f"${_linear(element)}$"


def _linear(element: Element) -> str:
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name == "del" or name.endswith("Pr"):
        return ""
    children = [(name_of(each), _linear(each)) for each in element]
    parts = dict.fromkeys(_PARTS, "") | dict(children)
    items = [text for kind, text in children if kind in ("e", "mr")]

    def setting(key: str, default: str) -> str:
        found = value(element, f"{name}Pr/{key}")
        return default if found is None else found

    match name:
        case "f" if setting("type", "") == "noBar":
            return "({num} atop {den})".format_map(parts)
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(items) + setting("endChr", ")")
        case "rad":
            degree = "" if is_on(child(element, "radPr/degHide")) else parts["deg"]
            return f"root({degree}, {parts['e']})" if degree else f"√({parts['e']})"
        case "nary":
            limits = (f"{mark}({parts[key]})" for mark, key in (("_", "sub"), ("^", "sup")) if parts[key])
            return f"{setting('chr', '∫')}{''.join(limits)} ({parts['e']})"
        case "acc":
            return parts["e"] + setting("chr", "\u0302")
        case "mr":
            return ", ".join(items)
        case "m" | "eqArr":
            return f"[{'; '.join(items)}]"
    return _SHAPES[name].format_map(parts) if name in _SHAPES else "".join(text for _kind, text in children)

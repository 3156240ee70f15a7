"""List markers, and the text that CSS generates with counters."""

from string import ascii_lowercase

import roman
import tinycss2

from swarmfish_tui.documents.readers.html_styles import Style

LIST_TYPES = {
    "1": "decimal",
    "a": "lower-alpha",
    "A": "upper-alpha",
    "i": "lower-roman",
    "I": "upper-roman",
}


def format_number(number: int, list_style: str) -> str:
    text = ""
    if "roman" in list_style and 0 < number < 4000:
        text = roman.toRoman(number).lower()
    elif "alpha" in list_style or "latin" in list_style:
        while number > 0:
            number, remainder = divmod(number - 1, 26)
            text = ascii_lowercase[remainder] + text
    elif "leading-zero" in list_style:
        text = f"{number:02}"
    return text.upper() if text and "upper" in list_style else text or str(number)


def format_marker(number: int, list_style: str) -> str:
    if any(keyword in list_style for keyword in ("disc", "circle", "square", "url(")):
        return "- "
    return "" if "none" in list_style else f"{format_number(number, list_style)}. "


class CssCounters:
    """The CSS counters in scope during a traversal in document order."""

    def __init__(self) -> None:
        # For each name, the value of each instance by the depth of the element that created it.
        self._instances: dict[str, dict[int, int]] = {}

    def apply_style(self, style: Style, depth: int) -> None:
        for key, default in (("counter-reset", 0), ("counter-increment", 1)):
            if key not in style:
                continue
            amounts: dict[str, int] = {}
            for token in tinycss2.parse_component_value_list(style[key]):
                if token.type == "ident":
                    amounts[token.value] = default
                elif token.type == "number" and amounts:
                    amounts[next(reversed(amounts))] = token.int_value or 0
            for name, amount in amounts.items():
                instances = self._instances.setdefault(name, {})
                if key == "counter-reset" or not instances:
                    instances[depth] = amount
                else:
                    instances[max(instances)] += amount

    def close_scope(self, depth: int) -> None:
        """Discard the instances that elements at `depth` created."""
        for instances in self._instances.values():
            instances.pop(depth, None)

    def format_content(self, content: str, attributes: dict[str, str | None]) -> str:
        """Return the text for a value of the `content` property."""
        parts = []
        for token in tinycss2.parse_component_value_list(content):
            if token.type == "string":
                parts.append(token.value)
            elif token.type == "function":
                names = [item.lower_value for item in token.arguments if item.type == "ident"]
                strings = [item.value for item in token.arguments if item.type == "string"]
                if names and token.lower_name == "attr":
                    parts.append(attributes.get(names[0]) or "")
                elif names and token.lower_name in ("counter", "counters"):
                    values = list(self._instances.get(names[0], {}).values()) or [0]
                    numbers = [format_number(value, "".join(names[1:])) for value in values]
                    parts.append(strings[0].join(numbers) if strings else numbers[-1])
        return "".join(parts)

"""An SVG as a tree that is safe to draw, and a walk over what it shows."""

import functools
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import cssselect2
import tinycss2
from lxml import etree
from svgelements import Length, Matrix, Viewbox

from indexer.errors import DrawingError
from indexer.reading.page import DEEPEST_NESTING

type Element = Any
type Style = dict[str, str]

NAMESPACE = "http://www.w3.org/2000/svg"
CSS_DPI = 96
#: Elements, with each `use` counted as what it shows. It is the renderer's limit too; a dense A0 plot has a third.
MOST_ELEMENTS = 1_000_000
#: Bytes that a compressed SVG may unpack to.
LARGEST_UNPACKED = 1 << 29

_SHAPES = {"path", "line", "polyline", "polygon", "rect", "circle", "ellipse", "image", "text"}
_GROUPS = {"svg", "g", "a", "switch"}
_INHERITED = {"fill", "stroke", "stroke-width", "visibility", "font-size", "text-anchor", "dominant-baseline"}
_PROPERTIES = _INHERITED | {"display", "transform", "vector-effect", "opacity", "background", "background-color"}
_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


class Shown(NamedTuple):
    """A shape, image or text where it is drawn."""

    element: Element
    tag: str
    matrix: Matrix  #: from its own coordinates to the page's CSS pixels
    style: Style  #: with what it inherits; `font-size` is a plain number


def tag_of(element: Element) -> str:
    """Return an SVG element's name. That of any other keeps its namespace."""
    return str(element.tag).removeprefix(f"{{{NAMESPACE}}}")


def length(text: str | None, default: float = 0.0, whole: float = 0.0, font_size: float = 16.0) -> float:
    """Return a CSS length in pixels. Percentages are of `whole`."""
    if not text or not _NUMBER.match(text := text.strip()):
        return default
    if _NUMBER.fullmatch(text):
        return float(text)
    value = Length(text).value(ppi=CSS_DPI, relative_length=whole, font_size=font_size, font_height=font_size / 2)
    return float(value) if isinstance(value, int | float) else default


def view_box(element: Element) -> list[float] | None:
    """Return x, y, width and height, if an element has a usable viewBox."""
    numbers = [float(number) for number in _NUMBER.findall(element.get("viewBox", ""))]
    return numbers if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def target_of(use: Element, by_id: dict[str, Element]) -> Element | None:
    """Return the element that another refers to."""
    return by_id.get((use.get(_HREFS[0]) or use.get(_HREFS[1], "")).strip()[1:])


def elements_by_id(root: Element) -> dict[str, Element]:
    """Return the first element of each id."""
    return {element.get("id"): element for element in reversed(root.xpath("//*[@id]"))}


def _check_expansion(root: Element) -> None:
    by_id, known = elements_by_id(root), dict[Element, tuple[int, int]]()

    def measure(element: Element, depth: int) -> tuple[int, int]:
        """Return how many elements this one shows, and how many levels deep."""
        count, levels = known.get(element, (0, 0))
        if depth + levels > DEEPEST_NESTING:
            raise DrawingError(f"its groups and `use` elements form a loop or nest past the limit of {DEEPEST_NESTING}")
        if not count:
            target = target_of(element, by_id) if tag_of(element) == "use" else None
            inner = [measure(child, depth + 1) for child in (element if target is None else [target])]
            count, levels = 1 + sum(size for size, _ in inner), 1 + max((deep for _, deep in inner), default=0)
            if inner:
                known[element] = count, levels
        return count, levels

    if measure(root, 0)[0] > MOST_ELEMENTS:
        raise DrawingError(f"it is past the limit of {MOST_ELEMENTS:,} elements, repeats included; split it")


def _unlink(root: Element) -> list[str]:
    """Remove the references to other files, and return them."""
    linked = []
    for element in root.iter("{*}image", "{*}feImage", "{*}use"):
        inside = "#" if tag_of(element) == "use" else "data:[^,]*,"
        for name in [name for name in element.attrib if name.rpartition("}")[2] == "href"]:
            if not re.match(inside, element.get(name).strip()):
                linked.append(element.attrib.pop(name))
    return linked


@functools.lru_cache(maxsize=4096)
def _declared(css: str) -> Style:
    rules = tinycss2.parse_blocks_contents(css, skip_comments=True, skip_whitespace=True)
    style = {rule.lower_name: tinycss2.serialize(rule.value).strip() for rule in rules if rule.type == "declaration"}
    if size := re.search(r"[\d.]+(px|pt|mm|em)", style.get("font", "")):
        style.setdefault("font-size", size[0])
    return style


def _inline_style_sheets(root: Element) -> None:
    """Copy what the style sheets say of each element to the front of its own style."""
    matcher, sheets = cssselect2.Matcher(), "\n".join(sheet.text or "" for sheet in root.iter("{*}style"))
    for rule in tinycss2.parse_stylesheet(sheets, skip_comments=True, skip_whitespace=True):
        try:
            for selector in cssselect2.compile_selector_list(rule.prelude) if rule.type == "qualified-rule" else ():
                matcher.add_selector(selector, tinycss2.serialize(rule.content).strip(" \n\t;"))
        except cssselect2.SelectorError:
            continue  # as viewers pass over it
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree() if sheets.strip() else ():
        if rules := [css for _, _, pseudo, css in matcher.match(wrapper) if pseudo is None and css]:
            wrapper.etree_element.set("style", ";".join([*rules, wrapper.etree_element.get("style", "")]))


def parse(content: bytes) -> tuple[Element, list[str]]:
    """Return the root of a tree of bounded size that refers to no other file, and the files that it did refer to."""
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LARGEST_UNPACKED + 1)
            if len(content) > LARGEST_UNPACKED:
                raise DrawingError(f"it unpacks to more than the limit of {LARGEST_UNPACKED >> 20} MB; split it")
        root = etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except (etree.XMLSyntaxError, OSError, EOFError, zlib.error) as error:
        raise DrawingError(f"the SVG is damaged or cut short ({getattr(error, 'msg', error)})") from None
    if tag_of(root) != "svg":
        raise DrawingError(f"it is XML or HTML that starts with <{etree.QName(root).localname}>, not an SVG")
    for element in root.iter("{}*"):
        element.tag = f"{{{NAMESPACE}}}{element.tag}"
    sheets = re.findall(rb"""(?:<\?xml-stylesheet[^>]*href=|@import\s*(?:url\()?)["']?([^"')\s;]+)""", content)
    linked = _unlink(root) + [name.decode(errors="replace") for name in sheets if not name.startswith((b"#", b"data:"))]
    _check_expansion(root)
    _inline_style_sheets(root)
    return root, linked


def style_of(element: Element, outer: Style) -> Style:
    """Return the properties that bear on where and whether an element is drawn, given those of its parent."""
    own = dict(element.items()) | _declared(element.get("style", ""))
    own = {name: own[name] for name in own.keys() & _PROPERTIES if own[name] != "inherit"}
    if "font-size" in own:
        size = float(outer.get("font-size", 16))
        own["font-size"] = str(length(own["font-size"], size, size, size))
    return {name: outer[name] for name in outer.keys() & _INHERITED} | own


def _viewport(element: Element, sized: Element, outer: tuple[float, float]) -> tuple[Matrix, tuple[float, float]]:
    """Return the map into an `svg` or `symbol` element, and the size that percentages within it refer to."""
    width, height = (
        length(sized.get(name) or element.get(name), whole, whole)
        for name, whole in zip(("width", "height"), outer, strict=True)
    )
    x, y = length(element.get("x"), whole=outer[0]), length(element.get("y"), whole=outer[1])
    if (box := view_box(element)) is None:
        return Matrix.translate(x, y), (width, height)
    transform = Viewbox.viewbox_transform(x, y, width, height, *box, element.get("preserveAspectRatio"))
    return Matrix(transform), (box[2], box[3])


def walk(root: Element) -> Iterator[Shown]:
    """Yield what is drawn, in order. Definitions, markers, masks and what is hidden are left out."""
    by_id = elements_by_id(root)

    def visit(
        element: Element, matrix: Matrix, outer: Style, size: tuple[float, float], use: Element
    ) -> Iterator[Shown]:
        tag, style = tag_of(element), style_of(element, outer)
        if style.get("display") == "none":
            return
        if "transform" in style:
            matrix = Matrix(style["transform"], ppi=CSS_DPI, width=size[0], height=size[1]) * matrix
        if tag in _SHAPES:
            if style.get("visibility", "visible") == "visible":
                yield Shown(element, tag, matrix, style)
        elif tag == "use" and (target := target_of(element, by_id)) is not None:
            shift = Matrix.translate(length(element.get("x"), whole=size[0]), length(element.get("y"), whole=size[1]))
            yield from visit(target, shift * matrix, style, size, element)
        elif tag in _GROUPS or (tag == "symbol" and use is not None):
            if tag in ("svg", "symbol"):
                inward, size = _viewport(element, element if use is None else use, size)
                matrix = inward * matrix
            children = list(element)
            if tag == "switch":
                children = [child for child in children if tag_of(child) in _SHAPES | _GROUPS | {"use"}][:1]
            for child in children:
                yield from visit(child, matrix, style, size, None)

    return visit(root, Matrix(), {}, (length(root.get("width")), length(root.get("height"))), None)

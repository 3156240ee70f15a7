"""PowerPoint presentations."""

from swarmfish_tui.documents.readers.archive import Archive, open_archive
from swarmfish_tui.documents.readers.composition import Block, Composer
from swarmfish_tui.documents.readers.drawing import DrawingReader, is_shape_hidden
from swarmfish_tui.documents.readers.elements import (
    TRUE_VALUES,
    Element,
    find_child,
    get_attribute,
    get_relationship_id,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.extraction import Extraction

_TITLE_TYPES = ("title", "ctrTitle")
_MARGIN_TYPES = ("hdr", "ftr", "dt")


def _get_shapes(root: Element | None) -> list[Element]:
    return list(iter_children(find_child(root, "cSld", "spTree")))


def _get_placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _get_placeholder_type(shape: Element) -> str:
    placeholder = _get_placeholder(shape)
    return "" if placeholder is None else placeholder.get("type", "body")


class _PresentationReader:
    def __init__(self, archive: Archive, composer: Composer) -> None:
        self._archive = archive
        self._composer = composer
        self._drawing = DrawingReader(archive, composer)
        self._path = archive.find_main_path("ppt/presentation.xml", "presentation")
        self._root = archive.read_part(self._path)
        self._slide_size = find_child(self._root, "sldSz")
        self._template_paths: dict[str, None] = {}
        self._footers: list[Block] = []

    def read_presentation(self) -> Extraction:
        relationships = self._archive.read_relationships(self._path)
        references = iter_children(find_child(self._root, "sldIdLst"))
        paths = [relationships[get_relationship_id(item)].path for item in references]
        # Parsing every slide first makes an oversized file fail before any text is built.
        slides = {path: self._archive.read_part(path) for path in paths}
        body = []
        for path, slide in slides.items():
            if slide.get("show", "1") in TRUE_VALUES:
                body += self._read_slide(slide, path)
                self._record_annotations(path)
            else:
                self._composer.count_omission("hidden slide")
        for path in self._template_paths:
            for shape in _get_shapes(self._archive.read_part(path)):
                if _get_placeholder(shape) is None and not self._is_outside_slide(shape):
                    self._footers += self._drawing.read_shape(shape, path)
        return self._composer.build_extraction(body, footers=self._footers)

    def _read_slide(self, slide: Element, path: str) -> list[Block]:
        templates = []
        shows_template = slide.get("showMasterSp", "1") in TRUE_VALUES
        template_path: str | None = path
        for kind in ("slideLayout", "slideMaster"):
            template_path = template_path and self._archive.find_related_path(template_path, kind)
            if template_path:
                templates.append(self._archive.read_part(template_path))
                if shows_template:
                    self._template_paths[template_path] = None
                shows_template &= templates[-1].get("showMasterSp", "1") in TRUE_VALUES
        blocks = []
        shapes = _get_shapes(slide)
        for shape in sorted(shapes, key=lambda s: _get_placeholder_type(s) not in _TITLE_TYPES):
            placeholder_type = _get_placeholder_type(shape)
            text_body = find_child(shape, "txBody")
            if is_shape_hidden(shape) or self._is_outside_slide(shape):
                self._composer.count_omission("hidden shape")
            elif placeholder_type in _MARGIN_TYPES:
                self._footers += self._drawing.read_text(text_body)
            elif not placeholder_type or text_body is None:
                blocks += self._drawing.read_shape(shape, path)
            elif placeholder_type != "sldNum":
                blocks += self._drawing.read_text(text_body, _find_list_styles(shape, templates))
        return blocks

    def _is_outside_slide(self, shape: Element) -> bool:
        transform = next(iter_descendants(shape, "xfrm"), None)
        if transform is None or self._slide_size is None or transform.get("rot", "0") != "0":
            return False
        for axis in "xy":
            offset = int(get_attribute(find_child(transform, "off"), axis, "0"))
            extent = int(get_attribute(find_child(transform, "ext"), f"c{axis}", "0"))
            if offset + extent < 0 or offset > int(self._slide_size.attrib[f"c{axis}"]):
                return True
        return False

    def _record_annotations(self, path: str) -> None:
        for shape in _get_shapes(self._archive.read_related_part(path, "notesSlide")):
            has_text = any(item.text for item in iter_descendants(shape, "t"))
            if has_text and _get_placeholder_type(shape) in ("body", ""):
                self._composer.record_omission("speaker notes")
        comments = iter_children(self._archive.read_related_part(path, "comments"), "cm")
        self._composer.count_omission("comment", len(list(comments)))


def _find_list_styles(shape: Element, templates: list[Element]) -> list[Element | None]:
    """Return the list styles that a placeholder inherits from its layout and master."""
    index = get_attribute(_get_placeholder(shape), "idx", "0")
    placeholder_type = _get_placeholder_type(shape)
    list_styles = []
    if templates:
        for candidate in _get_shapes(templates[0]):
            placeholder = _get_placeholder(candidate)
            if placeholder is not None and placeholder.get("idx", "0") == index:
                list_styles.append(find_child(candidate, "txBody", "lstStyle"))
                break
    if placeholder_type not in _TITLE_TYPES:
        for master in templates[1:]:
            for candidate in _get_shapes(master):
                if _get_placeholder_type(candidate) == "body":
                    list_styles.append(find_child(candidate, "txBody", "lstStyle"))
            list_styles.append(find_child(master, "txStyles", "bodyStyle"))
    return list_styles


def read_document(data: bytes, name: str) -> Extraction:
    with open_archive(data, name, "PowerPoint presentation") as archive:
        return _PresentationReader(archive, Composer(name)).read_presentation()

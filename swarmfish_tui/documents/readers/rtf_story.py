"""Collecting the paragraphs and tables of one RTF text flow, such as the body or a footnote."""

from swarmfish_tui.documents.readers.composition import Block, Composer, Span


class Story:
    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        self.spans: list[Span] = []
        self.anchored_blocks: list[Block] = []
        self.label = ""
        self.has_omitted_text = False
        self.cell_edges: list[int] = []
        self.covered_cells: set[int] = set()
        self._blocks: list[Block] = []
        self._cell_blocks: list[Block] = []
        self._cells: list[list[Block]] = []
        self._rows: list[tuple[list[int], list[list[Block]]]] = []

    def end_paragraph(self, level: int, is_in_table: bool) -> None:
        blocks = self._composer.build_paragraph(self.spans, self.label, level)
        blocks += self.anchored_blocks
        self.spans = []
        self.anchored_blocks = []
        self.label = ""
        self.has_omitted_text = False
        if is_in_table:
            self._cell_blocks += blocks
        else:
            self._end_table()
            self._blocks += blocks

    def end_cell(self) -> None:
        self._cells.append(self._cell_blocks)
        self._cell_blocks = []

    def end_row(self) -> None:
        cells = [[] if i in self.covered_cells else cell for i, cell in enumerate(self._cells)]
        self._rows.append((self.cell_edges[: len(cells)], cells))
        self._cells = []

    def _end_table(self) -> None:
        """Emit the pending rows. RTF stores a merged cell as one wider cell."""
        if not self._rows:
            return
        grid = max((edges for edges, _ in self._rows), key=len)
        rows = []
        for edges, cells in self._rows:
            if len(edges) == len(cells) < len(grid):
                self._composer.reserve_characters(len(grid) - len(cells))
                aligned_cells: list[list[Block]] = []
                for edge, cell in zip(edges, cells, strict=True):
                    aligned_cells.append(cell)
                    # Pad while the next grid line is nearer to the cell's right edge.
                    while (count := len(aligned_cells)) < len(grid) and (
                        abs(grid[count] - edge) < abs(grid[count - 1] - edge)
                    ):
                        aligned_cells.append([])
                cells = aligned_cells
            rows.append(cells)
        self._blocks += self._composer.build_table(rows)
        self._rows = []

    def finish_blocks(self) -> list[Block]:
        self.end_paragraph(0, is_in_table=False)
        unterminated_blocks = [block for cell in self._cells for block in cell]
        return self._blocks + unterminated_blocks + self._cell_blocks

"""The observations that the core has received, in the form in which it can load them in bulk."""

from array import array
from collections.abc import Mapping, Sequence

from tunad_server import _core
from tunad_server.domain.search_space import Space

CHUNK_BYTES = 2**20
# The log keeps its spaces in memory. A study whose ranges change in most trials exceeds this.
_MAX_LAYOUT_BYTES = 2**20


class ObservationLog:
    """Append-only. Chunks end at fixed sizes, so every replica builds the same ones."""

    def __init__(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        # The storage keys of the full chunks that a checkpoint has stored.
        self.stored_keys: list[str] = []
        # The chunks after those. Only the last one is not full.
        self.chunks = [array("d")]
        # By space and constraint names.
        self._layout_indices: dict[tuple[Space, tuple[str, ...]], int] = {}
        self._layout_bytes = 0

    def disable(self) -> None:
        self.is_enabled, self.chunks, self._layout_indices = False, [], {}

    def append(
        self,
        number: int,
        space: Space,
        point: Sequence[float],
        outcome: int,
        values: Sequence[float],
        constraints: Mapping[str, float],
        step: int,
        prediction: Sequence[float],
        violation: float,
    ) -> None:
        """Add a record in the format of `observation_log.rs`. The log must be enabled."""
        layout = space, tuple(constraints)
        layout_index = self._layout_indices.get(layout)
        if layout_index is None:
            layout_index = self._layout_indices[layout] = len(self._layout_indices)
            self._layout_bytes += space.byte_size + sum(map(len, constraints))
            if self._layout_bytes > _MAX_LAYOUT_BYTES:
                self.disable()
                return
        header = layout_index, number, outcome, step, violation, len(values), len(prediction)
        chunk = self.chunks[-1]
        chunk.fromlist([*header, *point, *constraints.values(), *values, *prediction])
        if len(chunk) * chunk.itemsize >= CHUNK_BYTES:
            self.chunks.append(array("d"))

    def get_core_layouts(self) -> list[tuple[_core.Space, tuple[str, ...]]]:
        return [(space.core, names) for space, names in self._layout_indices]

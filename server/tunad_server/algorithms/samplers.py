"""Builds the core's sampler, or a grid, from a `Sampler` message."""

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.algorithms.grid import Grid
from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError
from tunad_server.domain.search_space import Space


class Sampler:
    """A validated `Sampler` message. With a grid, parameters without a fixed value are random."""

    def __init__(self, message: pb.Sampler) -> None:
        self._message = message
        self.seed = message.seed
        self.kind = message.WhichOneof("kind") or "tpe"
        self.grid = Grid(message.grid) if self.kind == "grid" else None
        self._candidate_count = message.tpe.n_ei_candidates
        self.core = self.build_core_sampler(self.seed)

    def check_space(self, space: Space) -> None:
        """Reject a space in which one proposal would take too much memory."""
        if self._candidate_count:
            limits.CANDIDATE_VALUES.check(self._candidate_count * len(space.names), "sampler.tpe")

    def build_core_sampler(self, seed: int) -> _core.Sampler:
        if self.grid:
            return _core.Sampler.random(seed)
        # The core's constructors and keywords have the names of the message's kinds and fields.
        options = {f.name: value for f, value in getattr(self._message, self.kind).ListFields()}
        try:
            sampler: _core.Sampler = getattr(_core.Sampler, self.kind)(seed, **options)
        except ValueError as error:
            raise InvalidArgumentError(f"sampler.{self.kind}: {error}") from None
        return sampler

    def resolve_defaults(self) -> pb.Sampler:
        """Return the message with explicit options, so that new defaults do not change a study."""
        message = pb.Sampler()
        message.CopyFrom(self._message)
        for name, value in self.core.get_options().items():
            setattr(getattr(message, self.kind), name, value)
        return message

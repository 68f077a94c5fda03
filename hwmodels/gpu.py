"""The one place where a GPU is put together."""

from collections.abc import Mapping

from hwmodels.caches import LookUp
from hwmodels.chip import Chip
from hwmodels.clock import Clock
from hwmodels.distributor import Distributor
from hwmodels.memory_costs import memory_costs_of
from hwmodels.memory_level import MemoryLevel
from hwmodels.memory_system import MemorySystem
from hwmodels.queues import empty_queues
from hwmodels.scheduler import Scheduler


class Gpu:
    def __init__(
        self,
        chip: Chip,
        scheduler: type[Scheduler],
        memory_levels: Mapping[str, type[MemoryLevel]],
        look_up: LookUp,
    ) -> None:
        self.chip, self.env = chip, Clock()
        self.memory = MemorySystem(chip, memory_levels, look_up)
        self.memory_costs, self.queues = memory_costs_of(chip), empty_queues(chip)
        self.distributor = Distributor(self.env, chip, scheduler(chip), self.queues)

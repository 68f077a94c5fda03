"""Shares the cores' time, issuing and stalled for each cause, among the operations behind it."""

import numpy as np

from hwmodels.activity import DEPENDENCY_STALL, MEMORY_LATENCY_STALL, STALLS, Unit
from hwmodels.block import Price
from hwmodels.gpu import LIMITERS, MemoryCosts
from hwmodels.memory.requests import Traffic
from sim.compiler.program import Program
from sim.memo import while_alive
from sim.replay.attribution.runs import Runs
from sim.replay.pricing.block_counts import Reals, block_counts_of, product, sum_by
from sim.trace import FIXED_FUNCTION, sites_of

_ACCESSES = {unit: limiter.accesses for unit, limiter in LIMITERS.items() if limiter.accesses}
_FED_UNITS = [unit for unit, limiter in LIMITERS.items() if limiter.traffic]
_FED_BY = np.array(
    [[column in LIMITERS[unit].traffic for unit in _FED_UNITS] for column in Traffic], np.float64
)


def instruction_demands(loads: Reals, chains: Reals | float) -> Reals:
    """[row, position in STALLS]: how much each has to answer for, by its `Unit`s and its chain."""
    demands = np.zeros((len(loads), len(STALLS)))
    demands[:, : len(Unit)], demands[:, DEPENDENCY_STALL] = loads[:, : len(Unit)], chains
    demands[:, _FED_UNITS] = 0
    return demands


def line_demands(memory: MemoryCosts) -> Reals:
    """[Traffic, position in STALLS]: how much a line has to answer for."""
    demands = np.zeros((len(Traffic), len(STALLS)))
    demands[:, _FED_UNITS] = _FED_BY
    latencies_ps = demands[:, MEMORY_LATENCY_STALL]
    latencies_ps[[Traffic.READS, Traffic.TEXTURE_READS, Traffic.ATOMICS]] = memory.l1.latency_ps
    latencies_ps[[Traffic.L1_MISSES, Traffic.TEXTURE_MISSES, Traffic.ATOMICS]] += memory.llc.extra_latency_ps
    latencies_ps[Traffic.LLC_MISSES] = memory.slc.extra_latency_ps
    latencies_ps[Traffic.SLC_MISSES] = memory.dram.extra_latency_ps
    latencies_ps[Traffic.TLB_MISSES] = memory.tlb_miss_ps
    return demands


@while_alive
def _pass_demands(program: Program) -> Reals:
    """[site, position in STALLS]: how much one of its segments or bank passes has to answer for."""
    operations, units = program.operations, np.zeros((len(sites_of(program)), len(Unit)))
    for unit, members in _ACCESSES.items():
        units[:, unit] = [
            any(each in members for each in operations[site].cost) for site in sites_of(program)
        ]
    return instruction_demands(units, 0)


def operation_costs_ps(runs: Runs, spent_ps: Reals, of_lines: Reals) -> dict[int, Reals]:
    """[run, operation] for each pipeline, from [run, command, position in STALLS] and `line_demands`.

    Time that is no operation's fault, such as launching or rasterising, is left out.
    """
    work, stages, block_counts, costs_ps = runs.work, runs.stages, block_counts_of(runs.work.batch), {}
    program_of_port = block_counts.program_of_command[runs.ports["command"]]
    for number, (program, all_visits) in enumerate(
        zip(block_counts.programs, block_counts.by_operation(), strict=True)
    ):
        commands = block_counts.commands_of(number)
        if (pipeline := work.batch.first.pipelines[commands[0]]) is None:
            continue
        visits, sites, prices = all_visits[stages], sites_of(program), work.prices[number].operations
        # A table [run, operation, stall] would be large, so each kind of demand is kept as two factors:
        # the operations that have it, their amounts in each run, and the demands of a unit amount.
        of_visits = instruction_demands(prices, prices[:, Price.LATENCY_CYCLES])
        passes = visits[:, sites] * work.batch.site_passes(commands[0])[0][stages]
        factors: list[tuple[slice | list[int], Reals, Reals]] = [
            (slice(-1), visits, of_visits),
            (sites, passes, _pass_demands(program)),
        ]
        if prices[:, Unit.RAY_TRACING].any():
            of_lanes = of_visits * (np.arange(len(STALLS)) == Unit.RAY_TRACING)
            of_visits -= of_lanes
            factors.append((slice(-1), block_counts.by_operation("active_lanes")[number][stages], of_lanes))
        totals = sum(product(amounts, demands) for _, amounts, demands in factors)

        is_own = program_of_port == number
        owners, of_ports = runs.run_of_port[is_own], product(runs.port_traffic[is_own], of_lines)
        totals += sum_by(owners, of_ports, len(stages))
        if work.stacks:
            stack_rows = work.stacks.rows_of(number)[stages] * visits[:, :, None]
            of_stack_rows = work.stacks.traffic[stages] @ of_lines
            totals += np.einsum("rok,rks->rs", stack_rows, of_stack_rows)

        rates_ps = spent_ps[:, commands].sum(axis=1) / np.where(totals > 0, totals, np.inf)
        # The last column stands for fixed-function hardware.
        columns, own_sites = len(prices) + 1, runs.ports["site"][is_own]
        places = np.where(own_sites == FIXED_FUNCTION, columns - 1, np.array([*sites, 0])[own_sites])
        cells = owners * columns + places
        own_ps = sum_by(cells, np.vecdot(of_ports, rates_ps[owners]), len(stages) * columns).reshape(
            -1, columns
        )
        for operations, amounts, demands in factors:
            own_ps[:, operations] += amounts * product(rates_ps, demands.T)
        if work.stacks:
            own_ps[:, :-1] += np.vecdot(stack_rows, np.vecdot(of_stack_rows, rates_ps[:, None])[:, None])
        costs_ps[pipeline] = own_ps[:, :-1]
    return costs_ps

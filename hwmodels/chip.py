"""Every parameter of a chip. Values, with their sources and grades, are in `chips/`."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hwmodels.operations import OperationClass

SIMD_WIDTH = 32
MAX_THREADS_PER_THREADGROUP = 1024
KIB = 1024
PS_PER_NS = 1000
_LEAST_RATE = 0.001


def _amount(unit: str, description: str, at_most: float = 1e6) -> Any:
    return Field(gt=0, le=at_most, description=description, json_schema_extra={"unit": unit})


def _delay(unit: str, description: str) -> Any:
    return Field(ge=0, le=1e9, description=description, json_schema_extra={"unit": unit})


def _choice(description: str) -> Any:
    return Field(description=description, json_schema_extra={"unit": ""})


def _issue(what: str) -> Any:
    return _amount("cycles", f"Time for which {what} holds one scheduler's share of its pipe")


def _latency(what: str) -> Any:
    return _amount("cycles", f"Time until the result of {what} can be used")


def _priced_as(operation: OperationClass) -> str:
    return (OperationClass.MATRIX_F16 if operation is OperationClass.TENSOR else operation).name.lower()


class Chip(BaseModel):
    """A field's unit is in `model_fields[name].json_schema_extra["unit"]`. Cycles are GPU clocks."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    family: str

    cores: int = _amount("", "GPU cores", 1024)
    clock_mhz: float = _amount("MHz", "GPU clock", 100_000)
    scheduler: Literal["least_loaded", "round_robin", "packed"] = _choice(
        "How threadgroups and tiles go to cores"
    )

    simdgroups_per_core: int = _amount("", "SIMD groups that can be resident on a core", 1024)
    register_file_kib: int = _amount("KiB", "On-core storage for registers")
    registers_per_thread: int = _amount("", "32-bit registers that a thread can have before it spills", 4096)
    early_load_registers: int = _amount("", "Up to so many registers, the compiler issues loads early", 4096)
    thrifty_scheduling: bool = _choice("The compiler reorders a block to save registers before it spills")
    register_grain: int = _amount("", "The steps in which a thread is given registers", 4096)
    dynamic_caching: bool = _choice("Registers are held only while live, and spare storage serves the L1")
    tile_memory_kib: int = _amount("KiB", "Tile (threadgroup) memory of a core")

    schedulers_per_core: int = _amount("", "Schedulers; each feeds its own share of every pipe", 64)
    instructions_per_cycle: float = _amount(
        "1/cycle", "SIMD instructions that a core issues when they are spread evenly over its pipes"
    )
    complex_issue_slots: float = _amount("", "Issue slots that an instruction of the complex pipe takes")
    memory_issue_slots: float = _amount("", "Issue slots that a memory access takes, with the wait for it")
    access_interference: float = _delay(
        "", "The share that is added where arithmetic and accesses take equal times"
    )
    register_read_issue_slots: float = _delay(
        "", "Issue slots lost when a dependent instruction reads past the operand cache"
    )
    register_read_latency_cycles: float = _delay("cycles", "What that read adds to its latency")
    register_fetch_issue_slots: float = _delay(
        "", "Issue slots for each register that an instruction must fetch"
    )
    register_read_hiding_chains: float = _amount("", "Independent chains that fill all of those lost slots")
    register_read_exposed_chains: float = _amount("", "The most that fill none of them")
    f32_issue_cycles: float = _issue("an F32 add, multiply or multiply-add")
    f32_latency_cycles: float = _latency("an F32 add, multiply or multiply-add")
    f16_issue_cycles: float = _issue("an F16 add, multiply or multiply-add")
    f16_latency_cycles: float = _latency("an F16 add, multiply or multiply-add")
    bfloat_issue_cycles: float = _issue("an add, multiply, multiply-add or conversion that gives a bfloat")
    bfloat_latency_cycles: float = _latency("such an instruction")
    integer_issue_cycles: float = _issue("an integer add or bitwise operation")
    integer_latency_cycles: float = _latency("an integer add or bitwise operation")
    select_issue_cycles: float = _issue("a compare, select, min or max")
    select_latency_cycles: float = _latency("a compare, select, min or max")
    integer_multiply_issue_cycles: float = _issue("an integer multiply")
    integer_multiply_latency_cycles: float = _latency("an integer multiply")
    integer_wide_issue_cycles: float = _issue("a high multiply or a 64-bit add")
    integer_wide_latency_cycles: float = _latency("a high multiply or a 64-bit add")
    bit_field_issue_cycles: float = _issue("a shift or bit count")
    bit_field_latency_cycles: float = _latency("a shift or bit count")
    convert_issue_cycles: float = _issue("a conversion or rounding")
    convert_latency_cycles: float = _latency("a conversion or rounding")
    exponential_issue_cycles: float = _issue("exp2 or log2")
    exponential_latency_cycles: float = _latency("exp2 or log2")
    reciprocal_issue_cycles: float = _issue("a reciprocal")
    reciprocal_latency_cycles: float = _latency("a reciprocal")
    reciprocal_root_issue_cycles: float = _issue("rsqrt")
    reciprocal_root_latency_cycles: float = _latency("rsqrt")
    shuffle_issue_cycles: float = _issue("a fixed shuffle")
    shuffle_latency_cycles: float = _latency("a fixed shuffle")
    shuffle_indexed_issue_cycles: float = _issue("a shuffle by lane index")
    shuffle_indexed_latency_cycles: float = _latency("a shuffle by lane index")
    reduce_issue_cycles: float = _issue("a SIMD sum")
    reduce_latency_cycles: float = _latency("a SIMD sum")
    matrix_f32_issue_cycles: float = _issue("an F32 8x8x8 matrix multiply-add")
    matrix_f32_latency_cycles: float = _latency("an F32 8x8x8 matrix multiply-add")
    matrix_f16_issue_cycles: float = _issue("an F16 8x8x8 matrix multiply-add")
    matrix_f16_latency_cycles: float = _latency("an F16 8x8x8 matrix multiply-add")
    tensor_unit: bool = _choice("Each core has a unit for `matmul2d`; without it, the F16 pipes serve")
    tensor_unit_cycles: float = _amount("cycles", "That unit's time for an 8x8x8 multiply-add")
    branch_issue_cycles: float = _amount("cycles", "Time for which a branch and its mask hold a scheduler")
    branch_latency_cycles: float = _latency("a branch")
    barrier_issue_cycles: float = _amount("cycles", "Time for which a barrier holds a scheduler")
    barrier_latency_cycles: float = _latency("a barrier that all have reached")

    tile_access_cycles: float = _amount("cycles", "A threadgroup memory access with no bank conflict")
    tile_conflict_cycles: float = _amount("cycles", "Each further pass that a bank conflict causes")
    tile_latency_cycles: float = _amount("cycles", "Latency of a threadgroup memory load")
    tile_atomic_cycles: float = _amount("cycles", "A threadgroup atomic with no conflict")
    tile_atomic_conflict_cycles: float = _amount("cycles", "Each lane of a threadgroup atomic on one bank")

    l1_kib: int = _amount("KiB", "Buffer L1 of a core", 65_536)
    l1_borrowed_kib: int = Field(
        ge=0,
        le=65_536,
        description="Most that the L1 gains from idle registers and tile memory under dynamic caching",
        json_schema_extra={"unit": "KiB"},
    )
    l1_active_simdgroups: int = _amount(
        "", "The oldest SIMD groups, which do most of a core's accesses", 1024
    )
    l1_ways: int = _amount("", "Associativity of the L1", 64)
    l1_latency_cycles: float = _amount("cycles", "Latency of a load that hits the L1")
    l1_load_segments_per_cycle: float = _amount("1/cycle", "64-byte segments that the L1 loads")
    l1_load_bytes_per_cycle: float = _amount("B/cycle", "Bytes that the L1 can give to loads")
    l1_store_segments_per_cycle: float = _amount("1/cycle", "64-byte segments that the L1 stores")
    l1_fill_bytes_per_cycle: float = _amount("B/cycle", "Link between one core and the LLC")
    l1_merged_lines: int = _amount(
        "", "Lines in which a core can gather stores on their way to the LLC", 65_536
    )
    reloads_in_flight: float = _amount("", "Spilled registers that a SIMD group fetches at a time")
    loads_in_flight: int = _amount("", "Loads that one SIMD group can have outstanding", 4096)

    texture_cache_kib: int = _amount("KiB", "Texture L1 of a core", 65_536)
    texture_latency_cycles: float = _amount("cycles", "What a sample adds to the latency of a load")
    texture_miss_cycles: float = _delay("cycles", "A stall for each line that a quad misses beyond its first")
    texture_cell_cycles: float = _delay("cycles", "What each further 64 bytes that a quad touches add to it")
    texture_quad_cycles: float = _amount("cycles", "A bilinear pass of one quad, on texels of up to 32 bits")
    texture_quad_64_cycles: float = _amount("cycles", "The same on 64-bit texels")
    texture_quad_128_cycles: float = _amount("cycles", "The same on 128-bit texels")
    pixel_write_quad_cycles: float = _amount(
        "cycles", "The pixel back end's time for a quad of 32-bit texels"
    )
    interpolate_cycles: float = _amount("cycles", "Interpolating one component for a SIMD group")
    blend_quad_cycles: float = _amount("cycles", "Tile memory's time to blend a quad")
    raster_primitive_cycles: float = _amount("cycles", "Setting up a primitive in a tile")
    raster_quad_cycles: float = _amount("cycles", "Rasterising and depth-testing a quad")
    parameter_jump_cycles: float = _delay(
        "cycles", "The chip's time for each jump that a tile makes within the parameter buffer"
    )
    parameter_reads_in_flight: float = _amount("", "Batches of primitives that can be on their way to a core")
    pending_primitives: int = _amount("", "Opaque primitives that a tile holds before it shades them", 2**31)
    depth_feedback_quads: int = Field(
        ge=0,
        le=2**31,
        description="Quads that a tile starts before depths written after shading can hide others",
        json_schema_extra={"unit": ""},
    )
    tiler_cull_cycles: float = _amount("cycles", "A core's time to assemble and cull a primitive")
    tiler_bin_cycles: float = _amount("cycles", "What binning a primitive adds to that")
    tiler_entry_cycles: float = _amount("cycles", "What each tile that it covers adds")
    tile_list_cycles: float = _delay("cycles", "A core's share of the time to add a batch to a tile's list")
    parameter_buffer_mib: float = _amount(
        "MiB", "Binned geometry that a pass holds before a partial render", 4096
    )

    threadgroups_per_mesh_grid: int = _amount("", "The most that an object threadgroup may ask for", 2**32)

    ray_tracing_unit: bool = _choice("Each core has a unit that traces rays; without it, shader code does")
    ray_box_tests_per_cycle: float = _amount("1/cycle", "Boxes that the unit tests against a ray")
    ray_triangle_tests_per_cycle: float = _amount("1/cycle", "Triangles that it tests against a ray")
    ray_instances_per_cycle: float = _amount("1/cycle", "Rays that it takes into an instance")
    ray_handover_cycles: float = _amount("cycles", "Its time to take a ray from a shader and give it back")
    ray_record_bytes: int = _amount("B", "A node of two boxes, or a triangle, as the unit stores it", 64)
    ray_step_latency_cycles: float = _amount("cycles", "What each of its steps adds to the latency of a load")

    llc_kib: int = _amount("KiB", "The GPU's last level cache, which all cores share", 2**21)
    llc_ways: int = _amount("", "Associativity of the LLC", 256)
    llc_line_bytes: int = _amount("B", "Line size of the LLC, and with it of the L1 and the SLC", 4096)
    llc_sector_bytes: int = _amount("B", "The least that the LLC moves for a store", 4096)
    llc_policy: Literal["lru", "fifo", "random"] = _choice("Which line the LLC evicts")
    llc_bytes_per_cycle: float = _amount("B/cycle", "Bandwidth of the LLC, for the whole chip")
    llc_latency_cycles: float = _amount("cycles", "Latency of a load that hits the LLC")
    float_atomics: bool = _choice("It adds floats atomically; without that, a loop of compare-exchanges does")
    atomic_sector_cycles: float = _amount("cycles", "A core's time for each 32 bytes of a device atomic")
    atomic_minimum_cycles: float = _amount("cycles", "A core's least time for a device atomic")
    atomic_same_address_cycles: float = _amount("cycles", "The chip's time for each atomic on one address")

    page_kib: int = _amount("KiB", "A page of virtual memory")
    tlb_entries: int = _amount("", "Pages whose translations are at hand", 2**24)
    tlb_miss_ns: float = _delay("ns", "What translating any other adds to a load")

    slc_mib: float = _amount("MiB", "System level cache", 2048)
    slc_usable_share: float = _amount("", "The share of it that the GPU's data can fill", 1)
    slc_ways: int = _amount("", "Associativity of the SLC", 256)
    slc_policy: Literal["lru", "fifo", "random"] = _choice("Which line the SLC evicts")
    slc_bandwidth_ratio: float = _amount("", "Bandwidth of the SLC over that of DRAM")
    slc_latency_ns: float = _amount("ns", "Latency of a load that hits the SLC")

    dram_gb_s: float = _amount("GB/s", "Nominal DRAM bandwidth")
    dram_efficiency: float = _amount("", "Share of the nominal bandwidth that reads can sustain", 1)
    dram_write_ratio: float = _amount("", "The rate that writes can sustain, over that of reads", 1)
    dram_scatter_efficiency: float = _amount("", "The share when each line read lies in another DRAM page", 1)
    dram_page_bytes: int = _amount("B", "A DRAM page")
    dram_open_pages: int = _amount("", "Pages that can be read without opening them again")
    dram_streams: int = _amount("", "Runs of lines that can be read side by side at the full rate", 2**24)
    dram_latency_ns: float = _amount("ns", "Latency of a load from DRAM")

    command_buffer_launch_ns: float = _delay("ns", "Starting a command buffer")
    encoder_launch_ns: float = _delay("ns", "Starting an encoder")
    pass_launch_ns: float = _delay("ns", "What a render encoder adds to that")
    render_launch_ns: float = _delay("ns", "What a command buffer's first render pass adds besides")
    dispatch_launch_ns: float = _delay("ns", "Starting a dispatch")
    dispatch_barrier_ns: float = _delay("ns", "Gap before work that waits for earlier work")
    threadgroup_launch_ns: float = _delay("ns", "A core's least time between threadgroups")
    simdgroup_launch_ns: float = _delay("ns", "A core's time to start each SIMD group")
    fragment_launch_ns: float = _delay("ns", "The same for a SIMD group of fragments")
    fragment_stage_launch_ns: float = _delay("ns", "Starting a pass's tiles, once its geometry is binned")
    draw_launch_ns: float = _delay("ns", "The least time between a pass's draws")
    encoded_draw_extra_ns: float = _delay("ns", "What a draw from an indirect command buffer adds to that")
    tile_launch_ns: float = _delay("ns", "The chip's least time between tiles")

    @model_validator(mode="after")
    def _check_rates_and_caches(self) -> Self:
        for field in (
            "clock_mhz",
            "dram_gb_s",
            "llc_bytes_per_cycle",
            "dram_efficiency",
            "dram_write_ratio",
            "dram_scatter_efficiency",
            "slc_bandwidth_ratio",
        ):
            if getattr(self, field) < _LEAST_RATE:
                raise ValueError(f"{field} must be at least {_LEAST_RATE}")
        line = self.llc_line_bytes
        if line < 16 or line & (line - 1):
            raise ValueError(f"llc_line_bytes must be a power of two and at least 16, not {line}")
        for field in (
            "dram_page_bytes",
            "dram_open_pages",
            "dram_streams",
            "page_kib",
            "tlb_entries",
            "ray_record_bytes",
        ):
            if (value := getattr(self, field)).bit_count() != 1:
                raise ValueError(f"{field} must be a power of two, not {value}")
        for field, size_bytes, ways in (
            ("l1_kib", self.l1_kib * KIB, self.l1_ways),
            ("texture_cache_kib", self.texture_cache_kib * KIB, self.l1_ways),
            ("llc_kib", self.llc_kib * KIB, self.llc_ways),
            ("slc_mib", self.slc_mib * self.slc_usable_share * KIB * KIB, self.slc_ways),
        ):
            if size_bytes < ways * line:
                raise ValueError(f"{field} is too small for one set of {ways} lines of {line} bytes")
        return self

    @property
    def cycle_ps(self) -> float:
        return 1e6 / self.clock_mhz

    def issue_cycles(self, operation: OperationClass) -> float:
        """Memory operations have none: their cost follows from their addresses."""
        return float(getattr(self, f"{_priced_as(operation)}_issue_cycles"))

    def latency_cycles(self, operation: OperationClass) -> float:
        return float(getattr(self, f"{_priced_as(operation)}_latency_cycles"))


def choices_of(field: str) -> tuple[str, ...]:
    return get_args(Chip.model_fields[field].annotation)

"""Turns a program's IR into the host's object code, keeps that on disk, and loads it."""

from functools import cache, lru_cache
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import get_host_cpu_features

from sim.cache import cached, digest, is_cached, tracing_digest
from sim.execute.native.listing import Listing
from sim.execute.native.turn import ENTRY, translate

_KIND = "native"
_KEPT_PROGRAMS = 16  # linked, for a process that executes the same shaders again


def is_compiled(listing: Listing) -> bool:
    return is_cached(_KIND, _key(listing))


def load(listing: Listing) -> tuple[Any, int]:
    """Gives what owns the code, and the address of its entry."""
    return _link(cached(_KIND, _key(listing), lambda: _compile(listing)))


@lru_cache(_KEPT_PROGRAMS)
def _link(code: bytes) -> tuple[Any, int]:
    engine = llvm.create_mcjit_compiler(_parse(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine, engine.get_function_address(ENTRY)


@cache
def _host() -> tuple[str, str, str]:
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), get_host_cpu_features()


def _key(listing: Listing) -> str:
    return digest(listing.digest, tracing_digest(), repr(llvm.llvm_version_info), *_host())


def _target_machine() -> Any:
    triple, cpu, features = _host()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=1, jit=True)


def _parse(text: str) -> Any:
    module = llvm.parse_assembly(text)
    module.triple = _host()[0]
    return module


def _compile(listing: Listing) -> bytes:
    machine, module = _target_machine(), _parse(str(translate(listing)))
    module.data_layout = str(machine.target_data)
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return bytes(machine.emit_object(module))

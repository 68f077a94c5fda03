extends: apple8
name: a16
cores: {value: 5, grade: estimated, source: "philipturner/metal-benchmarks"}
clock_mhz: {value: 1398, grade: estimated, source: "philipturner/metal-benchmarks"}
dram_gb_s: {value: 51.2, grade: estimated, source: "LPDDR5-6400 on 64 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 24, grade: estimated, source: "philipturner/metal-benchmarks"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 225, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: apple9
name: a17-pro
cores: {value: 6, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift"}
clock_mhz: {value: 1380, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift, which reuses the M3 Max's clock; no reading found"}
dram_gb_s: {value: 51.2, grade: estimated, source: "LPDDR5-6400 on 64 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 24, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift, which reuses the A16's size"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 270, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

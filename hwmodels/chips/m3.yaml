extends: apple9
name: m3
cores: {value: 10, grade: measured, source: "a 10-core MacBook Air in philipturner/applegpuinfo issue 15"}
clock_mhz: {value: 1338, grade: measured, source: "the top state in powermetrics, on a 10-core MacBook Air in philipturner/applegpuinfo issue 15"}
dram_gb_s: {value: 102.4, grade: estimated, source: "LPDDR5-6400 on 128 bits (philipturner/applegpuinfo, AppleGPUInfo.swift); Apple quotes 100"}
slc_mib: {value: 8, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift: a default for the tier, not a measurement"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 450, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

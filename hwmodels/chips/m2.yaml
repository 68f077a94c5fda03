extends: apple8
name: m2
cores: {value: 10, grade: estimated, source: "philipturner/metal-benchmarks"}
clock_mhz: {value: 1398, grade: measured, source: "philipturner/metal-benchmarks"}
dram_gb_s: {value: 102.4, grade: estimated, source: "LPDDR5-6400 on 128 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 8, grade: estimated, source: "philipturner/metal-benchmarks"}
llc_kib: {value: 1536, grade: estimated, source: "philipturner/metal-benchmarks, marked as approximate"}
llc_bytes_per_cycle: {value: 450, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: apple8
name: m2-pro
cores: {value: 19, grade: estimated, source: "philipturner/metal-benchmarks"}
clock_mhz: {value: 1398, grade: estimated, source: "philipturner/metal-benchmarks"}
dram_gb_s: {value: 204.8, grade: estimated, source: "LPDDR5-6400 on 256 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 24, grade: estimated, source: "philipturner/metal-benchmarks"}
llc_kib: {value: 3072, grade: measured, source: "Chips and Cheese, A Brief Look at Apple's M2 Pro iGPU (the 19-core part)"}
llc_bytes_per_cycle: {value: 855, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: apple9
name: m3-pro
cores: {value: 18, grade: vendor, source: "Apple's technical specifications, support.apple.com/en-au/117737"}
clock_mhz: {value: 1380, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift; equal to the M3 Max's reading in issue 4 of that repository"}
dram_gb_s: {value: 153.6, grade: estimated, source: "LPDDR5-6400 on 192 bits (philipturner/applegpuinfo, AppleGPUInfo.swift); Apple quotes 150"}
slc_mib: {value: 12, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list); philipturner/applegpuinfo has 24"}
llc_kib: {value: 3072, grade: estimated, source: "unpublished; as measured on the M2 Pro in Chips and Cheese, A Brief Look at Apple's M2 Pro iGPU"}
llc_bytes_per_cycle: {value: 810, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

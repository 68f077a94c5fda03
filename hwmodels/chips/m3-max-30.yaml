extends: m3-max
name: m3-max-30
cores: {value: 30, grade: vendor, source: "Apple's technical specifications, support.apple.com/en-au/117737"}
clock_mhz: {value: 1380, grade: estimated, source: "read on the 40-core part in philipturner/applegpuinfo issue 4"}
dram_gb_s: {value: 307.2, grade: estimated, source: "LPDDR5-6400 on 384 bits (philipturner/applegpuinfo, AppleGPUInfo.swift); Apple quotes 300"}
llc_bytes_per_cycle: {value: 1350, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

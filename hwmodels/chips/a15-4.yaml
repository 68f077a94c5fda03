extends: a15
name: a15-4
cores: {value: 4, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift"}
llc_bytes_per_cycle: {value: 180, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: apple9
name: m3-max
cores: {value: 40, grade: vendor, source: "Apple's technical specifications, support.apple.com/en-au/117737"}
clock_mhz: {value: 1380, grade: measured, source: "powermetrics on a 40-core part in philipturner/applegpuinfo issue 4"}
dram_gb_s: {value: 409.6, grade: estimated, source: "LPDDR5-6400 on 512 bits (philipturner/applegpuinfo, AppleGPUInfo.swift); Apple quotes 400"}
slc_mib: {value: 48, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift: a default for the tier, not a measurement"}
llc_kib: {value: 6144, grade: estimated, source: "unpublished; as measured on the M2 Max (6 to 7 MB) in Jianwen-Ding/AGX-Performance-Simulator"}
llc_bytes_per_cycle: {value: 1800, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

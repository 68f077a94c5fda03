extends: apple9
name: m4-pro
cores: {value: 20, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
clock_mhz: {value: 1578, grade: estimated, source: "powermetrics logs, taken to be of an M4 Pro or Max, that cannot be followed up; it fits the peak in nihui/vkpeak issue 24"}
dram_gb_s: {value: 273, grade: estimated, source: "LPDDR5X-8533 on 256 bits (philipturner/applegpuinfo, AppleGPUInfo.swift; kavanaghpatrick/gpu-forge, all-findings.md (a secondary list))"}
slc_mib: {value: 24, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift: a default for the tier, not a measurement"}
llc_kib: {value: 3072, grade: estimated, source: "unpublished; as measured on the M2 Pro in Chips and Cheese, A Brief Look at Apple's M2 Pro iGPU"}
llc_bytes_per_cycle: {value: 900, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

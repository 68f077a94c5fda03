extends: apple9
name: m4
cores: {value: 10, grade: measured, source: "ADevWithAnIdea/agx-re, m4-deltas.md"}
clock_mhz: {value: 1578, grade: estimated, source: "powermetrics logs, taken to be of an M4 Pro or Max, that cannot be followed up; it fits the peak in nihui/vkpeak pull request 21"}
dram_gb_s: {value: 120, grade: vendor, source: "press reports of Apple's figures (world-today-news.com)"}
slc_mib: {value: 8, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift: a default for the tier, not a measurement"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 450, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

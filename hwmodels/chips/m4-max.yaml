extends: apple9
name: m4-max
cores: {value: 40, grade: vendor, source: "Apple's Mac Studio specifications, as reported at techpowerup.com/news-tags/Mac%20Studio"}
clock_mhz: {value: 1578, grade: estimated, source: "powermetrics logs, taken to be of an M4 Pro or Max, that cannot be followed up"}
dram_gb_s: {value: 546, grade: vendor, source: "Apple, as quoted in yabanana/phosphor"}
slc_mib: {value: 48, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift: a default for the tier, not a measurement"}
llc_kib: {value: 6144, grade: estimated, source: "unpublished; as measured on the M2 Max (6 to 7 MB) in Jianwen-Ding/AGX-Performance-Simulator"}
llc_bytes_per_cycle: {value: 1800, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

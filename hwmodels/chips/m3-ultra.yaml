extends: apple9
name: m3-ultra
cores: {value: 80, grade: vendor, source: "Apple's Mac Studio specifications, as reported at techpowerup.com/news-tags/Mac%20Studio"}
clock_mhz: {value: 1380, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift; taken to equal the M3 Max's"}
dram_gb_s: {value: 819.2, grade: vendor, source: "Apple's Mac Studio specifications, as reported at techpowerup.com/news-tags/Mac%20Studio"}
slc_mib: {value: 96, grade: estimated, source: "philipturner/applegpuinfo, AppleGPUInfo.swift: a default for the tier, not a measurement"}
llc_kib: {value: 12288, grade: estimated, source: "unpublished; two dies, each as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}
llc_bytes_per_cycle: {value: 3600, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: apple10
name: m5
cores: {value: 10, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
clock_mhz: {value: 1578, grade: estimated, source: "yabanana/phosphor, at second hand"}
dram_gb_s: {value: 153.6, grade: vendor, source: "Apple, as quoted in yabanana/phosphor; press reports of Apple's figures (world-today-news.com)"}
slc_mib: {value: 32, grade: estimated, source: "yabanana/phosphor, at second hand"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 450, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: apple9
name: a18
cores: {value: 5, grade: estimated, source: "en.wikipedia.org/wiki/Apple_A18"}
clock_mhz: {value: 1490, grade: estimated, source: "not checked against a source"}
dram_gb_s: {value: 60, grade: estimated, source: "taken to equal the A18 Pro's in press reports of Apple's figures (world-today-news.com)"}
slc_mib: {value: 12, grade: estimated, source: "en.wikipedia.org/wiki/Apple_A18"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 225, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

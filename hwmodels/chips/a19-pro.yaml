extends: apple10
name: a19-pro
cores: {value: 6, grade: estimated, source: "a leaked table, as reported at partofstyle.com"}
clock_mhz: {value: 1620, grade: estimated, source: "a leaked table, as reported at partofstyle.com"}
dram_gb_s: {value: 76.8, grade: estimated, source: "LPDDR5X-9600 on 64 bits (a leaked table, as reported at partofstyle.com)"}
slc_mib: {value: 32, grade: estimated, source: "a leaked table, as reported at partofstyle.com"}
llc_kib: {value: 1536, grade: estimated, source: "unpublished; taken from the M2 in philipturner/metal-benchmarks"}
llc_bytes_per_cycle: {value: 270, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

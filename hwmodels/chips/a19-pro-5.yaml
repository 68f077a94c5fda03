extends: a19-pro
name: a19-pro-5
cores: {value: 5, grade: estimated, source: "a leaked table, as reported at partofstyle.com"}
dram_gb_s: {value: 68.3, grade: estimated, source: "LPDDR5X-8533 on 64 bits (not checked against a source)"}
llc_bytes_per_cycle: {value: 225, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

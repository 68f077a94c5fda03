extends: m5-max
name: m5-max-32
cores: {value: 32, grade: estimated, source: "not checked against a source"}
clock_mhz: {value: 1620, grade: estimated, source: "yabanana/phosphor, soc-model.md (the 40-core M5 Max)"}
dram_gb_s: {value: 460, grade: vendor, source: "Apple, as quoted in yabanana/phosphor"}
llc_bytes_per_cycle: {value: 1440, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

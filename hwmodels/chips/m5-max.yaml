extends: apple10
name: m5-max
cores: {value: 40, grade: measured, source: "yabanana/phosphor, soc-model.md (the 40-core M5 Max)"}
clock_mhz: {value: 1620, grade: measured, source: "yabanana/phosphor, soc-model.md (the 40-core M5 Max)"}
dram_gb_s: {value: 614, grade: vendor, source: "Apple's figures, as reported at mikeshouts.com/apple-m5-pro-m5-max"}
slc_mib: {value: 71, grade: estimated, source: "an effective size, from a curve fit in yabanana/phosphor, soc-model.md (the 40-core M5 Max)"}
llc_kib: {value: 6144, grade: estimated, source: "unpublished; as measured on the M2 Max (6 to 7 MB) in Jianwen-Ding/AGX-Performance-Simulator"}
llc_bytes_per_cycle: {value: 1800, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

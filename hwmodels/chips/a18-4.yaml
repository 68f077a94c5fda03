extends: a18
name: a18-4
cores: {value: 4, grade: estimated, source: "en.wikipedia.org/wiki/Apple_A18"}
llc_bytes_per_cycle: {value: 180, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

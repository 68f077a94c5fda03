extends: m2-ultra
name: m2-ultra-60
cores: {value: 60, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
llc_bytes_per_cycle: {value: 2700, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

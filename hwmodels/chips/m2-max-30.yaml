extends: m2-max
name: m2-max-30
cores: {value: 30, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
llc_bytes_per_cycle: {value: 1350, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: m4
name: m4-8
cores: {value: 8, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
llc_bytes_per_cycle: {value: 360, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

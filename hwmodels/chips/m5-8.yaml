extends: m5
name: m5-8
cores: {value: 8, grade: measured, source: "ADevWithAnIdea/agx-re, README-M5-deltas.md"}
llc_bytes_per_cycle: {value: 360, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

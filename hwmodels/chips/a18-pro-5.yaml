extends: a18-pro
name: a18-pro-5
cores: {value: 5, grade: measured, source: "ADevWithAnIdea/agx-re, hardware-overview.md"}
llc_bytes_per_cycle: {value: 225, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

extends: m5-pro
name: m5-pro-16
cores: {value: 16, grade: estimated, source: "not checked against a source"}
llc_bytes_per_cycle: {value: 720, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

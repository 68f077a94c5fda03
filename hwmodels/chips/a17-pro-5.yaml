extends: a17-pro
name: a17-pro-5
cores: {value: 5, grade: estimated, source: "the iPad mini's part; not checked against a source"}
llc_bytes_per_cycle: {value: 225, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

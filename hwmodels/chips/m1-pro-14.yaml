extends: m1-pro
name: m1-pro-14
cores: {value: 14, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
llc_bytes_per_cycle: {value: 532, grade: estimated, source: "38 B a cycle for each core, as measured on the M1 by Chips and Cheese (quoted by StarBeat/cpu-gpu-arch)"}

extends: m1-max
name: m1-max-24
cores: {value: 24, grade: estimated, source: "kavanaghpatrick/gpu-forge, all-findings.md (a secondary list)"}
llc_bytes_per_cycle: {value: 912, grade: estimated, source: "38 B a cycle for each core, as measured on the M1 by Chips and Cheese (quoted by StarBeat/cpu-gpu-arch)"}

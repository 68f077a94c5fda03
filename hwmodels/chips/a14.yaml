extends: apple7
name: a14
cores: {value: 4, grade: estimated, source: "philipturner/metal-benchmarks"}
clock_mhz: {value: 1278, grade: estimated, source: "philipturner/metal-benchmarks"}
dram_gb_s: {value: 34.1, grade: estimated, source: "LPDDR4X-4266 on 64 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 16, grade: estimated, source: "philipturner/metal-benchmarks"}
llc_kib: {value: 1024, grade: estimated, source: "unpublished; as measured on the M1 in Chips and Cheese"}
llc_bytes_per_cycle: {value: 152, grade: estimated, source: "38 B a cycle for each core, as measured on the M1 by Chips and Cheese (quoted by StarBeat/cpu-gpu-arch)"}
f32_issue_cycles: {value: 2, grade: measured, source: "philipturner/metal-benchmarks: 64 F32 lanes, half as many as F16"}
matrix_f32_issue_cycles: {value: 36, grade: estimated, source: "twice the M1's, since it runs on the F32 lanes"}

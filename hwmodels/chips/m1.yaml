extends: apple7
name: m1
cores: {value: 8, grade: estimated, source: "philipturner/metal-benchmarks"}
clock_mhz: {value: 1278, grade: measured, source: "philipturner/metal-benchmarks"}
dram_gb_s: {value: 68.3, grade: estimated, source: "LPDDR4X-4266 on 128 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 8, grade: measured, source: "Chips and Cheese, iGPU Cache Setups Compared, Including M1"}
llc_kib: {value: 1024, grade: measured, source: "Chips and Cheese, iGPU Cache Setups Compared, Including M1; philipturner/metal-benchmarks has 768"}
llc_bytes_per_cycle: {value: 304, grade: measured, source: "38 B a cycle for each core, as measured on the M1 by Chips and Cheese (quoted by StarBeat/cpu-gpu-arch)"}

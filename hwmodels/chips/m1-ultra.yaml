extends: apple7
name: m1-ultra
cores: {value: 64, grade: estimated, source: "philipturner/metal-benchmarks"}
clock_mhz: {value: 1296, grade: estimated, source: "philipturner/metal-benchmarks"}
dram_gb_s: {value: 819.2, grade: estimated, source: "LPDDR5-6400 on 1024 bits (philipturner/applegpuinfo, AppleGPUInfo.swift)"}
slc_mib: {value: 96, grade: estimated, source: "philipturner/metal-benchmarks"}
llc_kib: {value: 8192, grade: estimated, source: "unpublished; 8 times the M1's, as the size doubles with each tier of the M2. The small figure in philipturner/metal-benchmarks is not trusted"}
llc_bytes_per_cycle: {value: 2432, grade: estimated, source: "38 B a cycle for each core, as measured on the M1 by Chips and Cheese (quoted by StarBeat/cpu-gpu-arch)"}

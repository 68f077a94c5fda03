extends: apple10
name: m5-pro
cores: {value: 20, grade: measured, source: "sbryngelson/AGXForge (the 20-core M5 Pro)"}
clock_mhz: {value: 1620, grade: measured, source: "sbryngelson/AGXForge (the 20-core M5 Pro)"}
dram_gb_s: {value: 307, grade: vendor, source: "Apple's figures, as reported at mikeshouts.com/apple-m5-pro-m5-max"}
slc_mib: {value: 32, grade: estimated, source: "reads run at the SLC's rate up to 20 MiB and at DRAM's from 40 in sbryngelson/AGXForge (the 20-core M5 Pro)"}
llc_kib: {value: 3072, grade: estimated, source: "unpublished; as measured on the M2 Pro in Chips and Cheese, A Brief Look at Apple's M2 Pro iGPU"}
llc_bytes_per_cycle: {value: 900, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

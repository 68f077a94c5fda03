extends: m4-max
name: m4-max-32
cores: {value: 32, grade: vendor, source: "Apple's Mac Studio specifications, as reported at techpowerup.com/news-tags/Mac%20Studio"}
dram_gb_s: {value: 410, grade: vendor, source: "Apple's Mac Studio specifications, as reported at techpowerup.com/news-tags/Mac%20Studio"}
llc_bytes_per_cycle: {value: 1440, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

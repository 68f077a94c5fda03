extends: m3-ultra
name: m3-ultra-60
cores: {value: 60, grade: vendor, source: "Apple's Mac Studio specifications, as reported at techpowerup.com/news-tags/Mac%20Studio"}
llc_bytes_per_cycle: {value: 2700, grade: estimated, source: "45 B a cycle for each core, as measured on the M2 Max in Jianwen-Ding/AGX-Performance-Simulator"}

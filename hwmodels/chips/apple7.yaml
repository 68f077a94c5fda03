# The GPU of the A14 and the M1 family. The instruction costs in common.yaml were measured on it.
extends: common
family: Apple7

l1_latency_cycles: {value: 55, grade: measured, source: "Chips and Cheese (M1), quoted by StarBeat/cpu-gpu-arch: 43 ns"}
llc_latency_cycles: {value: 97, grade: measured, source: "Chips and Cheese (M1), quoted by StarBeat/cpu-gpu-arch: 76 ns"}
slc_latency_ns: {value: 266, grade: measured, source: "Chips and Cheese (M1), quoted by StarBeat/cpu-gpu-arch"}
dram_latency_ns: {value: 311, grade: measured, source: "Chips and Cheese (M1), quoted by StarBeat/cpu-gpu-arch"}

# A histogram of n samples. `atomics` says where threads count: threadgroup or device.
params: {n: 16 * 2**20, bins: 256, atomics: threadgroup, group: 256, per_thread: 16}
shaders: [histogram.metal]
compile: {defines: {BINS: $bins}}
buffers:
  samples: {type: uint, count: $n, fill: {uniform: [0, $bins]}}
  counts: {type: uint, count: $bins, output: true}
command_buffers:
  - encoders:
      - compute: count
        dispatches:
          - function: histogram_$atomics
            threads: ["ceil_div($n, $per_thread)"]
            threadgroup: [$group]
            bind: {samples: samples, counts: counts, count: $n}

# An n x n matrix product straight from device memory, in threadgroups of side x side.
params: {n: 1024, side: 16}
shaders: [matmul_naive.metal]
buffers:
  a: {type: float, count: $n * $n, fill: random}
  b: {type: float, count: $n * $n, fill: random}
  c: {type: float, count: $n * $n, output: true}
command_buffers:
  - encoders:
      - compute: multiply
        dispatches:
          - function: matmul_naive
            threads: [$n, $n]
            threadgroup: [$side, $side]
            bind: {a: a, b: b, c: c, n: $n}

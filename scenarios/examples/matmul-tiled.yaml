# An n x n matrix product through tiles of side x side in threadgroup memory.
params: {n: 1024, side: 16}
shaders: [matmul_tiled.metal]
compile: {defines: {TILE: $side}}
buffers:
  a: {type: float, count: $n * $n, fill: random}
  b: {type: float, count: $n * $n, fill: random}
  c: {type: float, count: $n * $n, output: true}
command_buffers:
  - encoders:
      - compute: multiply
        dispatches:
          - function: matmul_tiled
            threadgroups: ["ceil_div($n, $side)", "ceil_div($n, $side)"]
            threadgroup: [$side, $side]
            bind: {a: a, b: b, c: c, n: $n}

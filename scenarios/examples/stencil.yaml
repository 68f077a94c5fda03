# Heat diffusion on an n x n grid. The result is in `even` after an even number of steps, and else in `odd`.
params: {n: 1024, steps: 100, side: 16}
shaders: [stencil.metal]
buffers:
  even: {type: float, count: $n * $n, fill: random, output: true}
  odd: {type: float, count: $n * $n, output: true}
command_buffers:
  - encoders:
      - compute: diffuse
        dispatches:
          - function: diffuse
            repeat: $steps
            threads: [$n, $n]
            threadgroup: [$side, $side]
            bind: {before: {cycle: [even, odd]}, after: {cycle: [odd, even]}}

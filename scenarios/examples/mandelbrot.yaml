# The Mandelbrot set on n x n pixels: all arithmetic, and divergent at the set's edge.
params: {n: 2048, max_iterations: 256, side: 16}
shaders: [mandelbrot.metal]
buffers:
  iterations: {type: uint, count: $n * $n, output: true}
command_buffers:
  - encoders:
      - compute: escape
        dispatches:
          - function: mandelbrot
            threads: [$n, $n]
            threadgroup: [$side, $side]
            bind:
              iterations: iterations
              view: {corner: [-2, -1.25], step: 2.5 / $n, max_iterations: $max_iterations}

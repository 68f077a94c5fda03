# Independent pieces of work, alone or together. Each is left out while its parameter is 0.
params: {fragment_steps: 0, store: 0, vertex_steps: 0, barrier: 0, compute_steps: 0}
shaders: [overlap.metal]
buffers:
  results: {type: uint, count: 2**20, output: true}
textures:
  first: {format: rgba8Unorm, size: [2048, 2048], output: true}
  second: {format: rgba8Unorm, size: [2048, 2048], output: true}
  wide: {format: rgba32Float, size: [4096, 2048], output: true}
command_buffers:
  - encoders:
      - render: busy fragments
        repeat: min(1, $fragment_steps)
        color: first
        update_fence: shaded
        draws: [{vertex: cover, fragment: busy_pixel, vertices: 3, bind: {chain: [$fragment_steps, 0]}}]
      - render: store
        repeat: $store
        color: wide
        draws: [{vertex: cover, fragment: wide_pixel, vertices: 3}]
      - &vertices
        render: busy vertices
        repeat: min(1, $vertex_steps) - $barrier
        color: second
        draws: [{vertex: busy_corner, fragment: tint, vertices: 3 * 65536, bind: {chain: [$vertex_steps, 0]}}]
      - {<<: *vertices, repeat: $barrier, wait_for_fence: {fence: shaded, before: vertex}}
  - queue: second
    encoders:
      - compute: busy threads
        repeat: min(1, $compute_steps)
        dispatches:
          - function: busy_thread
            threads: [2**20]
            threadgroup: [256]
            bind: {results: results, chain: [$compute_steps, 0]}

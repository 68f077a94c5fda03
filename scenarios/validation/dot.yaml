params:
  n: 2**27
  groups: 131072
  by: halving  # or simd_sum
shaders: [dot.metal]
compile: {defines: {REDUCE: by_$by}}
buffers:
  x: {type: float, count: $n}
  y: {type: float, count: $n}
  sums: {type: float, count: $groups}
  total: {type: float, count: 1, output: true}
  elements: {type: uint, values: [$n]}
  groups: {type: uint, values: [$groups]}
command_buffers:
  - encoders:
      - compute: dot
        dispatches:
          - function: add_products
            threadgroups: [$groups]
            threadgroup: [1024]
            bind: {x: x, y: y, sums: sums, count: elements, shared: {threadgroup_bytes: 4096}}
          - function: add_sums
            threadgroups: [1]
            threadgroup: [1024]
            bind: {x: sums, sums: total, count: groups, shared: {threadgroup_bytes: 4096}}

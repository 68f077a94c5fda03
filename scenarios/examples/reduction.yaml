# The sum of n floats, in two passes of SIMD sums.
params:
  n: 16 * 2**20
  group: 256
  per_thread: 16
  groups: ceil_div($n, $group * $per_thread)
shaders: [reduction.metal]
buffers:
  values: {type: float, count: $n, fill: random}
  partial_sums: {type: float, count: $groups}
  total: {type: float, count: 1, output: true}
command_buffers:
  - encoders:
      - compute: reduce
        dispatches:
          - label: partial sums
            function: reduce_sum
            threadgroups: [$groups]
            threadgroup: [$group]
            bind: {values: values, sums: partial_sums, count: $n, simdgroup_sums: {threadgroup_bytes: 128}}
          - label: total
            function: reduce_sum
            threadgroups: [1]
            threadgroup: [$group]
            bind: {values: partial_sums, sums: total, count: $groups, simdgroup_sums: {threadgroup_bytes: 128}}

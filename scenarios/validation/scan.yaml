# A prefix sum in three levels, so n is at most the cube of the threadgroup.
params:
  n: 2**25
  group: 1024
  reduce_first: 0  # 0 scans each threadgroup and then adds its base; 1 sums it and then scans from its base
  n1: ceil_div($n, $group)
  n2: ceil_div($n1, $group)
shaders: [scan.metal]
buffers:
  values: {type: int, count: $n}
  scanned: {type: int, count: $n, output: true}
  level1: {type: int, count: $n1}
  level2: {type: int, count: $n2}
  total: {type: int, count: 1}
  count: {type: uint, values: [$n]}
  count1: {type: uint, values: [$n1]}
  count2: {type: uint, values: [$n2]}
command_buffers:
  - encoders:
      - compute: scan then add
        repeat: 1 - $reduce_first
        dispatches:
          - function: scan_groups
            <<: &first {threadgroups: [$n1], threadgroup: [$group]}
            bind: {values: values, scanned: scanned, totals: level1, count: count}
          - function: scan_groups
            <<: &second {threadgroups: [$n2], threadgroup: [$group]}
            bind: {values: level1, scanned: level1, totals: level2, count: count1}
          - &top
            function: scan_groups
            threadgroups: [1]
            threadgroup: ["32 * ceil_div($n2, 32)"]
            bind: {values: level2, scanned: level2, totals: total, count: count2}
          - {function: add_bases, <<: *second, bind: {scanned: level1, totals: level2, count: count1}}
          - {function: add_bases, <<: *first, bind: {scanned: scanned, totals: level1, count: count}}
      - compute: reduce then scan
        repeat: $reduce_first
        dispatches:
          - {function: sum_groups, <<: *first, bind: {values: values, totals: level1, count: count}}
          - {function: sum_groups, <<: *second, bind: {values: level1, totals: level2, count: count1}}
          - *top
          - function: scan_from_bases
            <<: *second
            bind: {values: level1, scanned: level1, totals: level2, count: count1}
          - function: scan_from_bases
            <<: *first
            bind: {values: values, scanned: scanned, totals: level1, count: count}

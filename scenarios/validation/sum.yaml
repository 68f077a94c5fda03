params:
  n: 2**27
  groups: 4096  # MLX takes 128 for arrays of up to 64 MiB
shaders: [arrays.metal]
compile: {fast_math: false}
buffers:
  values: {type: float, count: $n}
  sums: {type: float, count: $groups}
  total: {type: float, count: 1, output: true}
command_buffers:
  - encoders:
      - compute: sum
        dispatches:
          - function: reduce
            constants: {takes_maximum: false}
            threadgroups: [$groups]
            threadgroup: [1024]
            bind: {values: values, results: sums, count: $n, length: "ceil_div($n, $groups)"}
          - function: reduce
            constants: {takes_maximum: false}
            threadgroups: [1]
            threadgroup: [$groups / 4]
            bind: {values: sums, results: total, count: $groups, length: $groups}

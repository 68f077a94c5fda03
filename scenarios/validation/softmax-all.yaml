# A softmax over a whole array, which MLX composes from five operations.
params: {n: 2**25, groups: 4096, each: 1}
shaders: [arrays.metal]
compile: {defines: {EACH: $each}, fast_math: false}
buffers:
  x: {type: float, count: $n}
  y: {type: float, count: $n, output: true}
  parts: {type: float, count: $groups}
  whole: {type: float, count: 1}
command_buffers:
  - encoders:
      - compute: softmax
        dispatches:
          - &first
            function: reduce
            constants: {takes_maximum: true}
            threadgroups: [$groups]
            threadgroup: [1024]
            bind: {values: x, results: parts, count: $n, length: $n / $groups}
          - &second
            function: reduce
            constants: {takes_maximum: true}
            threadgroups: [1]
            threadgroup: [$groups / 4]
            bind: {values: parts, results: whole, count: $groups, length: $groups}
          - function: less_scalar
            <<: &elements {threads: [$n / $each], threadgroup: [1024]}
            bind: {x: x, scalar: whole, y: y}
          - {function: exponential, <<: *elements, bind: {x: y, y: y}}
          - <<: *first
            constants: {takes_maximum: false}
            bind: {values: y, results: parts, count: $n, length: $n / $groups}
          - {<<: *second, constants: {takes_maximum: false}}
          - {function: over_scalar, <<: *elements, bind: {x: y, scalar: whole, y: y}}

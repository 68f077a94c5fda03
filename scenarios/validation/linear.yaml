# A product of rows x depth by depth x columns, with or without a row added to each of its rows.
params: {rows: 1000000, depth: 64, columns: 1024, bias: 0}
shaders: [arrays.metal]
compile: {defines: {HAS_BIAS: $bias}, fast_math: false}
buffers:
  a: {type: float, count: $rows * $depth}
  b: {type: float, count: $depth * $columns}
  bias: {type: float, count: $columns}
  c: {type: float, count: $rows * $columns, output: true}
command_buffers:
  - encoders:
      - compute: multiply
        dispatches:
          - function: multiply
            threadgroups: [$columns / 64, $rows / 64]
            threadgroup: [128]
            bind: {a: a, b: b, bias: bias, c: c, columns: $columns, depth: $depth}

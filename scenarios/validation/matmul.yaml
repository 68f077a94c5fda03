# A product of rows x depth by depth x columns.
params:
  kernel: direct  # or staged, blocks_4x4, blocks_8x4
  rows: 1024
  columns: $rows
  depth: $rows
  high: 1  # the elements of a thread
  wide: 1
  group_x: 8
  group_y: 8
shaders: [matmul.metal]
compile: {defines: {SIDE: $group_y}}
buffers:
  a: {type: float, count: $rows * $depth, fill: 1}
  b: {type: float, count: $depth * $columns, fill: 1}
  c: {type: float, count: $rows * $columns, output: true}
command_buffers:
  - encoders:
      - compute: multiply
        dispatches:
          - function: $kernel
            threadgroups: ["ceil_div($columns, $wide * $group_x)", "ceil_div($rows, $high * $group_y)"]
            threadgroup: [$group_x, $group_y]
            bind: {a: a, b: b, c: c, shape: [$rows, $columns, $depth]}

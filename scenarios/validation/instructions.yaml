# Threadgroup memory holds a core to four threadgroups, which share `simdgroups` between them.
params:
  operation: fma  # or exp2, divide, sqrt, sin, mulhi
  count: 720
  chains: 4
  simdgroups: 88
  groups: 32000
shaders: [instructions.metal]
compile: {defines: {STEP: step_$operation, COUNT: $count, CHAINS: $chains}}
buffers:
  inputs: {type: float4, count: 3, fill: 1}
  outputs: {type: float4, count: 64, output: true}
command_buffers:
  - encoders:
      - compute: chain
        dispatches:
          - function: chain
            threadgroups: [$groups]
            threadgroup: [32 * $simdgroups / 4]
            bind: {inputs: inputs, outputs: outputs, ballast: {threadgroup_bytes: 16384}}

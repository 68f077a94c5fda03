params: {threads: 32, group: 32}
shaders: [probes.metal]
command_buffers:
  - encoders:
      - compute: empty
        dispatches:
          - {function: nothing, threads: [$threads], threadgroup: [$group]}

# The GPU of the A15, the A16 and the M2 family. The memory and launch costs in common.yaml were measured on it.
extends: common
family: Apple8

# A Ray cluster for sweeps, on machines that you reach by SSH. Fill in the addresses and the user, then
# run `ray up cluster.yaml` in this folder. docs/clusters.md goes from there to results.
cluster_name: tilesim
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: ubuntu
  # ssh_private_key: ~/.ssh/id_ed25519

# Every node gets this checkout, so that all have the same model version.
file_mounts:
  ~/tilesim: .
rsync_exclude: ["**/.git", "**/.venv", "**/__pycache__"]
rsync_filter: [.gitignore]

setup_commands:
  - ~/tilesim/scripts/setup
  # Compiles the kernels once, ahead of the node's workers.
  - cd ~/tilesim && .venv/bin/tilesim run overdraw --param width=64 --param height=64 --out "$(mktemp -d)"
  # `ray submit`, `ray exec` and the launcher's own checks look for ray in a login shell.
  - grep -qs tilesim/.venv ~/.bashrc || echo 'PATH=~/tilesim/.venv/bin:$PATH' >> ~/.bashrc

# Token authentication is on, usage reports are off, and the dashboard listens on the head's loopback only.
# `ray stop` ends every Ray process of this user on the node.
head_start_ray_commands:
  - ~/tilesim/.venv/bin/ray stop
  - >-
    PATH=~/tilesim/.venv/bin:$PATH RAY_AUTH_MODE=token
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ~/tilesim/.venv/bin/ray stop
  - >-
    PATH=~/tilesim/.venv/bin:$PATH RAY_AUTH_MODE=token
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled
    ray start --address=$RAY_HEAD_IP:6379

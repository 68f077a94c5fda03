from scenarios.files.chips import load_chip
from sim.execute import execute, profile_of


def final_contents(workload, *names):
    return execute(workload, keep=names, profile=profile_of(workload, load_chip("m3"))).outputs

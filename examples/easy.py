"""EASY backfilling as a Python class, for a log that counts processors: `python examples/easy.py log.swf`."""

import sys

import schedarium


class Easy:
    def schedule(self, simulation: schedarium.Simulation) -> None:
        now, free, queue = simulation.now_s, simulation.free()[0][0], iter(simulation.waiting())
        for head in queue:
            if head.cpus > free:
                break
            simulation.start(head)
            free -= head.cpus
        else:
            return
        # The first job that does not fit is promised a start, and then leaves some processors spare.
        promised, spare = now, free - head.cpus
        for end, cpus in sorted([((job.start_s or 0) + job.limit_s, job.cpus) for job in simulation.running()]):
            if spare >= 0 and end > promised:
                break
            promised, spare = end, spare + cpus
        for job in queue:
            if (cpus := job.cpus) <= free and ((is_short := now + job.limit_s <= promised) or cpus <= spare):
                simulation.start(job)
                free -= cpus
                spare -= 0 if is_short else cpus


if __name__ == "__main__":
    print(schedarium.open(sys.argv[1]).run(Easy()).summary["mean_wait_s"])

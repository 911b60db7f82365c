"""Measure this device: start-up, the time to a spoken answer, idle CPU and memory.

It runs a Nora of its own, with your choice of voice and recogniser, and takes about a minute.
"""

from argparse import ArgumentParser, Namespace


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--requests", type=int, default=8, choices=range(1, 101), metavar="N")
    parser.add_argument("--idle", type=int, default=10, choices=range(1, 601), metavar="SECONDS")


def run(args: Namespace) -> None:
    from appliance.self_benchmark import measure

    measure(args.requests, args.idle)

"""Runs the benchmarks named, or all of them. Each is a module with add_options, mistake_in and run."""

import argparse

from . import console, files, race, sequence, views

BENCHMARKS = {"race": race, "views": views, "console": console, "sequence": sequence, "files": files}


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description="Runs the benchmarks named, or all.")
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=" or ".join(BENCHMARKS))
    for name, benchmark in BENCHMARKS.items():
        benchmark.add_options(parser.add_argument_group(name, benchmark.__doc__))
    arguments = parser.parse_intermixed_args()

    names = arguments.names or list(BENCHMARKS)
    for name in names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
        if mistake := BENCHMARKS[name].mistake_in(arguments):
            parser.error(mistake)
    for name in names:
        print(f"== {name} ==")
        BENCHMARKS[name].run(arguments)
        print()


if __name__ == "__main__":
    main()

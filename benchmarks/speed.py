"""Time fewfit beside its peers, check that the answers agree, and print Markdown tables.

Usage: python benchmarks/speed.py [SUITE ...] [--only PATTERN]

The exit status is 1 if a job is slower than wanted.
"""

import argparse
import re
import sys
import warnings

import linear_jobs
import product_jobs
import reading_jobs
from sklearn.exceptions import ConvergenceWarning
from timing import print_heading, run

SUITES = {
    "core": linear_jobs.core,
    "forms": linear_jobs.forms,
    "tuning": linear_jobs.tuning,
    "predicting": linear_jobs.predicting,
    "models": product_jobs.models,
    "reading": reading_jobs.reading,
    "upkeep": product_jobs.upkeep,
    "commands": product_jobs.commands,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--only", default="", help="run only the jobs whose names match this pattern")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the peers run at their default settings
    met = []
    for name in options.suites:
        print(f"\n{SUITES[name].__doc__}\n")
        print_heading()
        met += [run(job) for job in SUITES[name]() if re.search(options.only, job.name)]
    print(f"\n{sum(met)} of {len(met)} jobs were as fast as wanted")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())

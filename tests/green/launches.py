"""Runs the unit tests of the Green's functions on every variant, with several tile sizes, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "green/series"
    variant_tile = 700
    team_tile = 0
    rank_tiles = (300, 61)


if __name__ == "__main__":
    harness.main()

"""Runs the unit tests of MPDATA on every variant, with several tile sizes, teams, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "mpdata/advance"
    variant_tile = 13
    team_tile = 1000
    rank_tiles = (0, 13)


if __name__ == "__main__":
    harness.main()

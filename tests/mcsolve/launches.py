"""Runs the unit tests of the walks on every variant, with several tile sizes, teams, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "mcsolve/walks"
    variant_tile = 17
    team_tile = 50
    rank_tiles = (4, 7)


if __name__ == "__main__":
    harness.main()

"""Runs the unit tests of points and integrals on every variant, with several tiles, teams, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "qmc/integrate"
    variant_tile = 20011
    team_tile = 0
    rank_tiles = (7001, 3000)


if __name__ == "__main__":
    harness.main()

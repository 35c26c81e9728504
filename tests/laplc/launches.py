"""Runs the unit tests of laplc on every variant, with several tile sizes, teams, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "laplc/methods"
    variant_tile = 60
    team_tile = 0
    rank_tiles = (0, 30)

    def test_small_tiles(self):
        self.check(9)


if __name__ == "__main__":
    harness.main()

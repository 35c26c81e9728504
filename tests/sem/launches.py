"""Runs the unit tests of two-stage least squares on every variant, with several tile sizes, teams and ranks."""

import harness


class Launches(harness.Launches):
    program = "sem/solve"
    variant_tile = 0
    team_tile = 50
    rank_tiles = (0, 23)

    def test_four_ranks(self):
        self.check(37, ranks=4, scheduler="dmdas")


if __name__ == "__main__":
    harness.main()

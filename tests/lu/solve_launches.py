"""Runs the unit tests of the dense solvers on every variant, with several panel widths, teams, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "lu/solve"
    variant_tile = 72
    team_tile = 50
    rank_tiles = (56, 61)

    def test_four_ranks(self):
        self.check(64, ranks=4, scheduler="dmdas")


if __name__ == "__main__":
    harness.main()

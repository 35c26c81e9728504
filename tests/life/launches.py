"""Runs the unit tests of Life on every variant, with several tile sizes, teams, schedulers and ranks."""

import harness


class Launches(harness.Launches):
    program = "life/advance"
    variant_tile = 270
    team_tile = 50
    rank_tiles = (40, 23)

    def test_thin_bands(self):
        self.check(1)
        self.check(19, variant="opencl")


if __name__ == "__main__":
    harness.main()

"""The parts of race.py. Each `*_race` module poses one problem to Pliant and to the solver in its `*_peer` module."""

"""The benchmark: the product's own engine, graded by tests that it never sees.

`problems` reads task files and `subset` chooses among them. `runs` puts each to the engine, with
`generations` in front of the model, `user` as the simulated user and `grading` as the judge, and
keeps `rows`. `scores` sums them up for `report` and `plot`.
"""

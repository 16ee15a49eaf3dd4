"""From a spec to a saved folder. Start at flow.py.

flow.py        the one sequence of every build, sweep and count
planning.py    a Spec to a Plan
save.py        check a result and write its folder; provenance.py writes the files that describe it
replacing.py   what a result may replace; set_aside.py keeps one that may not be saved
result.py      Built, and its summary
replacing_counts.py  what a count may replace
verify/        `build --check`: whether a folder is still what its spec builds
adaptation.py  what `adapt` gained and lost, for that summary and for new_tokens.tsv
sweep.py       Sweep: the specs of several sizes, and the table that compares them
warm_up.py     compile the kernels in another process, where memory is limited
"""

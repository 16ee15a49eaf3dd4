"""From a spec to a saved folder. Start at flow.py.

flow.py        the one sequence of every build, sweep and count
planning.py    a Spec to a Plan
save.py        check a result and write its folder; provenance.py writes the files that describe it
result.py      Built, and its summary
sweep.py       Sweep: the specs of several sizes, and the table that compares them
warm_up.py     compile the kernels in another process, where memory is limited
"""

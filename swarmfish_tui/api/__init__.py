"""The facades over `services`, which are all that programs and the front ends call.

The facades import a service where it is first used. Importing them all would delay the first
paint and every read-only command, because they load the engine, Jinja, NumPy and SciPy.
"""

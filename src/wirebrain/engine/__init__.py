"""The plan and the compiled kernels that run it: arrays in, arrays out.

Kernels trust their arrays, so callers check every size and index first. Only `plan` and `arrays`
can be imported without loading Numba.
"""

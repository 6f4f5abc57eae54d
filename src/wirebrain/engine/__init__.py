"""The plan and the compiled kernels that run it: arrays in, arrays out.

Kernels trust their arrays, so callers check every size and index first. `plan`, `features`,
`arrays` and `threads` can be imported without loading Numba.
"""

"""Making sense of mask images, none of which says what its values mean.

`levels` reduces a file to its few values, with the help of `blending` where those are blurred or noisy. `readings`
then decides what each value marks. `formats.pictures.masks` turns the result into outlines.
"""

"""The geometry of reconstructing a jaw from pictures, and of rendering one.

A *cast* is a plaster model of a jaw. A *sketch* is a line drawing. A picture's *tones* are its grey levels from 0 to 1.
The *usual jaw* is the average of the training jaws. A *readout* is what the networks make of one picture. The usual jaw
is fitted to the readouts tooth by tooth, and then follows a person's *marks*, one on the middle of each tooth.
"""

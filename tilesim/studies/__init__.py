"""Studies of the model itself: how far its times are from measured ones, and the fit that narrows the gap."""

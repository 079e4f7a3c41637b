"""Reading a host's past sessions into a log of their own, to show what the gate would have done."""

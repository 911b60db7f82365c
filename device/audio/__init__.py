"""Sound in and out: sound cards and files behind one interface, and the mixer."""

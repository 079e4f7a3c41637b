"""One reader for each document format. Each splits a file into parts, labelled with their place in it.

What plain text can't show is marked where it stands, and never dropped: a wrong dose or date is worse
than an error. General converters drop such things in silence, which is why none of them is used here.
"""

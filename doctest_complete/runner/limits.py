"""The limits of a trial. docs/reference.md states them."""

MEGABYTE = 10**6

#: All the notebook values that one completion copies, pickled.
COPY_BYTES = 1000 * MEGABYTE
#: Those that no trial has needed yet, copied in case the comparison does.
SPARE_BYTES = 100 * MEGABYTE
#: Among those, a byte of Python objects counts this much, as it takes that much longer to copy.
OBJECT_WEIGHT = 25
#: What a trial may allocate once it holds those values.
MEMORY_BYTES = 2000 * MEGABYTE
#: One file in the trial's temp folder.
FILE_BYTES = 250 * MEGABYTE
#: What one example or top-level statement may print.
OUTPUT_CHARACTERS = 1_000_000

#: For an import, or for rebuilding a copied value: neither is the candidate's work.
LOAD_SECONDS = 30.0
#: How long code may ignore its timeout before its process is killed.
GRACE_SECONDS = 0.5

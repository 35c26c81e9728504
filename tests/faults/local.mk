TESTS += tests/faults/disk.py tests/faults/endings.py tests/faults/inputs.py tests/faults/memory.py \
    tests/faults/stored.py tests/faults/network.py

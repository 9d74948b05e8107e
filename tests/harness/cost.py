"""Measures of a function's cost that do not depend on the machine's speed or load."""

import sys
import tracemalloc


def measure_peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def count_executed_lines(function):
    events = []

    def trace(_frame, event, _argument):
        events.append(event)
        return trace

    previous_trace = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(previous_trace)
    return len(events)

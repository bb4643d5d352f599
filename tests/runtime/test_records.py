"""Records that are held back while other partitions catch up."""

import numpy as np
import polars as pl

from stream_rtm.runtime.records import FACTS, MOST_CHUNKS, NO_RECORDS, Records


def test_many_small_reads_keep_their_order_in_few_chunks():
    held, reads = NO_RECORDS, range(5 * MOST_CHUNKS)
    for number in reads:
        held += Records(pl.DataFrame({"number": [number]}), np.zeros(1, FACTS), np.zeros(1, object))
        _, held = held.part(np.zeros(0, np.int64))
    assert held.frame["number"].to_list() == list(reads)
    assert held.frame.n_chunks() <= MOST_CHUNKS

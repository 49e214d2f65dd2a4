"""64-bit hashes in fixed arithmetic, so that they are the same in every release."""

import numpy as np
import pandas as pd
import pyarrow as pa


def text_numbers(text: pd.Series | pd.Index) -> np.ndarray:
    """A hash of each string as a float, from its bytes, eight at a time."""
    array = pa.table({"text": text})["text"].cast(pa.large_string()).combine_chunks().fill_null("")
    _, offset_bytes, data = array.buffers()
    offsets = np.frombuffer(offset_bytes, np.int64)[array.offset :][: len(array) + 1]
    padded = (data or pa.py_buffer(b"")).to_pybytes() + bytes(8)
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # one for every byte

    counts = np.maximum((np.diff(offsets) + 7) // 8, 1)
    firsts = counts.cumsum() - counts
    places = np.arange(counts.sum()) - firsts.repeat(counts)
    starts = offsets[:-1].repeat(counts) + 8 * places
    spare_bits = 8 * (starts + 8 - offsets[1:].repeat(counts)).clip(0)  # of the next string
    words = splitmix64(word_at[starts] << spare_bits.view(np.uint64)) * (2 * places + 1).view(
        np.uint64
    )
    return (np.add.reduceat(words, firsts) >> np.uint64(12)) + 0.5


def splitmix64(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits

"""Hashes of rows' bytes: exact ones, for knowing a row again, and loose ones, for finding near copies."""

import numpy as np

from tallybayes.intrinsics import high_bits, load8, scramble, wrapping_product
from tallybayes.jit import Bytes, Ints, inlined, kernel
from tallybayes.text.texts import Texts

SKETCH_BINS = 32
EMPTY_BIN = np.iinfo(np.int64).max
_LOOSE = 0x2020202020202020  # ignores the case of ASCII letters, and the kind of white space nearly


@kernel
def hash_bytes(data: Bytes, spans: Ints, hashes: Ints) -> None:
    for row in range(len(spans)):
        at, end = spans[row, 0], spans[row, 1]
        first, second, tail = end - at, 1, 0
        while at + 16 <= end:  # two chains, so that one's multiplications hide the other's
            first, second = scramble(first ^ load8(data, at)), scramble(second ^ load8(data, at + 8))
            at += 16
        if at + 8 <= end:
            first, at = scramble(first ^ load8(data, at)), at + 8
        for cursor in range(at, end):
            tail = tail << 8 | data[cursor]
        hashes[row] = scramble(scramble(second ^ tail ^ 1 << 62) ^ first)


def hash_texts(texts: Texts) -> Ints:
    hashes = np.empty(len(texts), np.int64)
    hash_bytes(texts.data, texts.spans, hashes)
    return hashes


@inlined
def combined(first: int, second: int) -> int:
    return scramble(scramble(first ^ 1) ^ second)


@kernel
def _combine(first: Ints, second: Ints, hashes: Ints) -> None:
    for row in range(len(hashes)):
        hashes[row] = combined(first[row], second[row])


def combine(first: Ints, second: Ints) -> Ints:
    """For each row, one hash of two, in that order."""
    hashes = np.empty(len(first), np.int64)
    _combine(first, second, hashes)
    return hashes


def bits_to_drop(keys: Ints, most: int) -> int:
    """How many low bits sorted, distinct keys must lose for at most `most` to differ."""
    if len(keys) <= most:
        return 0
    differences = (keys[1:] ^ keys[:-1]).view(np.uint64)  # neighbours join once their highest differing bit is gone
    differences.partition(-most)
    return int(differences[-most]).bit_length()


@inlined
def _hash_six_bytes(word: int) -> int:
    return high_bits(wrapping_product(word << 16, 0x2545F4914F6CDD1D), 1)


@inlined
def _shingle(data: Bytes, at: int) -> int:
    return _hash_six_bytes(load8(data, at) | _LOOSE)


@kernel
def sketch_texts(data: Bytes, spans: Ints, sketches: Ints) -> None:
    """MinHash by one permutation: each run of six bytes falls in a bin, which keeps its least hash.

    Numbers that stand alone, spaces and signs are skipped, since templates vary them.

    sketches : (rows, SKETCH_BINS), starting as EMPTY_BIN; several columns may add to the same ones
    """
    for row in range(len(spans)):
        sketch, run, in_word = sketches[row], 0, False
        for at in range(spans[row, 0], spans[row, 1]):
            byte = data[np.uint64(at)]
            is_letter = (byte > 0x40) | (in_word & (byte >= 0x30) & (byte <= 0x39))
            run, in_word = (run << 8 | byte | 0x20 if is_letter else run), is_letter & (byte < 0x80)
            digest = _hash_six_bytes(run)
            place = np.uint64(digest >> 58)
            sketch[place] = min(sketch[place], digest)


@kernel
def least_shingles(data: Bytes, spans: Ints, least: Ints) -> None:
    """Lower each row's entry to the least hash of its runs of about fourteen bytes, which near copies tend to share."""
    for row in range(len(spans)):
        lowest = least[row]
        for at in range(spans[row, 0], min(spans[row, 1], spans[row, 0] + 1024) - 15):
            lowest = min(lowest, _shingle(data, at) ^ _shingle(data, at + 8) >> 1)
        least[row] = lowest

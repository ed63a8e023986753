"""An open-addressed table from byte strings to ids, which count up in order of insertion."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef struct Slot:
    # A key of up to 8 bytes is told from all others by its slot alone. An empty slot has a size of 0.
    uint64_t head  # the key's bytes, or the hash of a longer key
    uint32_t size  # the key's length + 1
    int32_t id


cdef struct Table:
    Slot* slots
    uint64_t mask  # the number of slots - 1
    uint8_t* text  # every key, end to end
    int64_t* offsets  # key i is text[offsets[i]:offsets[i + 1]]
    Py_ssize_t n_keys


cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    return bits ^ (bits >> 32)


cdef inline uint64_t head_of(const uint8_t* key, Py_ssize_t length, bint padded) noexcept nogil:
    """`padded` says that 8 bytes can be read at `key`, however short it is."""
    cdef uint64_t word = 0, head = 0
    cdef Py_ssize_t i
    if length > 8:
        for i in range(0, length - 8, 8):
            memcpy(&word, key + i, 8)
            head = mix(head ^ word)
        memcpy(&word, key + length - 8, 8)
        return head ^ word
    if padded:
        memcpy(&word, key, 8)
        return word & (~(<uint64_t>0) >> (64 - 8 * length))
    for i in range(length):
        head |= (<uint64_t>key[i]) << (8 * i)
    return head


cdef inline uint64_t home(const Table* table, uint64_t head, uint32_t size) noexcept nogil:
    return mix(head + size) & table.mask


cdef inline Slot* find_slot(const Table* table, const uint8_t* key, Py_ssize_t length, uint64_t head) noexcept nogil:
    """The key's slot, or the empty one where it belongs."""
    cdef uint64_t at = home(table, head, length + 1)
    cdef Slot* slot = table.slots + at
    while slot.size:
        if slot.head == head and slot.size == length + 1:
            if length <= 8 or memcmp(table.text + table.offsets[slot.id], key, length) == 0:
                break
        at = (at + 1) & table.mask
        slot = table.slots + at
    return slot

"""Five ways to fold a buffer into one number."""


def polynomial(data: bytes) -> int:
    total = 0
    for byte in data:
        total = (total * 31 + byte) % 65521
    return total


def shifted(data: bytes) -> int:
    total = 0
    for byte in data:
        total = ((total << 5) ^ (total >> 3) ^ byte) & 0xFFFFF
    return total


def smoothed(data: bytes) -> int:
    level = 0.0
    for byte in data:
        level = 0.9 * level + byte
    return int(level)


def squares(data: bytes) -> int:
    return sum(byte * byte for byte in data)


def commonest(data: bytes) -> int:
    counts = [0] * 256
    for byte in data:
        counts[byte] += 1
    return counts.index(max(counts))

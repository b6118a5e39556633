"""Generated traces of any size."""

# One operator, its launch, the arrow between them and its kernel, as Kineto lays them out.
TYPICAL = """
  {
    "ph": "X", "cat": "cpu_op", "name": "aten::op%(kind)d", "pid": 4242, "tid": 4242,
    "ts": %(ts)d.125, "dur": 7.250,
    "args": {
      "External id": %(i)d, "Record function id": 0, "Sequence number": %(i)d, "Ev Idx": %(i)d
    }
  },
  {
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4242, "tid": 4242,
    "ts": %(ts)d.500, "dur": 3.125,
    "args": {
      "External id": %(i)d, "cbid": 211, "correlation": %(i)d
    }
  },
  {
    "ph": "f", "id": %(i)d, "pid": 0, "tid": 7, "ts": %(ts)d.750,
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  },
  {
    "ph": "X", "cat": "kernel",
    "name": "void lib::elementwise<4, lib::Op%(kind)d<float>, lib::Array<char*, 3> >(int, float*)",
    "pid": 0, "tid": 7, "ts": %(ts)d.750, "dur": 5.000,
    "args": {
      "External id": %(i)d, "queued": 0, "device": 0, "context": 1, "stream": 7,
      "correlation": %(i)d, "registers per thread": 40, "shared memory": 400,
      "blocks per SM": 4.740741, "warps per SM": 75.851852, "grid": [512, 1, 1],
      "block": [512, 1, 1], "est. achieved occupancy %%": 75
    }
  },"""
SHAPES = {
    "typical": TYPICAL,
    "kernels": '{"ph":"X","cat":"kernel","name":"k%(kind)d","ts":%(ts)d,"dur":5},',
    "operators": '{"ph":"X","cat":"cpu_op","name":"op%(kind)d","ts":%(ts)d,"dur":5},',
    "names": '{"ph":"X","cat":"kernel","name":"' + "k" * 150 + '%(i)d","ts":%(ts)d,"dur":5},',
    "string": None,
}


def generate(path, shape, size):
    """Writes about `size` bytes, and returns how many events of 5 µs they hold."""
    count = 0
    with path.open("w") as file:
        file.write('{"traceEvents": [')
        if shape == "string":
            file.write('{"ph":"X","cat":"kernel","args":{"stack":"')
            while file.tell() < size:
                file.write("x" * 1_000_000)
            file.write('"},"name":"k","ts":1,"dur":5},')
            count = 1
        while file.tell() < size:
            # A multiplier that is coprime with the block's length puts each block out of order.
            order = (count + i * 7919 % 10_000 for i in range(10_000))
            fields = ({"i": i, "kind": i % 97, "ts": 10**12 + 10 * i} for i in order)
            file.write("".join(SHAPES[shape] % one for one in fields))
            count += 10_000
        file.write('{"ph": "i", "name": "end"}]}')
    return count

# The table of nccl-tests or hccl_test, or the file of -J. Times are judged, since small sizes have a
# bandwidth of 0.00 and hccl_test's gigabyte has changed.
metrics:
  time: {unit: us, better: lower, headline: true}
  time_in_place: {unit: us, better: lower}
  algbw: {unit: GB/s, better: higher}
  busbw: {unit: GB/s, better: higher}
  busbw_in_place: {unit: GB/s, better: higher}
  busbw_mean: {unit: GB/s, better: higher}
formats:
  nccl-tests:
    type: table
    start: '#\s+(size\s+count\s.*)'
    end: Out of bounds values|Collective test concluded
    rows: '^\s*\d+\s+\d+\s+[a-z]'
    context: 'Collective test starting: (?P<collective>\w+)'
    benchmark: "{size} B"
    varying: [collective, type, redop, root]
    fields:
      time: [time, cputime]
      time_in_place: [time 2, cputime 2]
      algbw: algbw
      busbw: busbw
      busbw_in_place: busbw 2
    failed: ["#wrong > 0", "#wrong 2 > 0"]
  nccl-tests-mean:
    type: block
    start: "# Out of bounds values"
    context: 'Collective test starting: (?P<collective>\w+)'
    benchmark: all sizes
    varying: collective
    fields: {busbw_mean: "# Avg bus bandwidth"}
    failed: "# Out of bounds values ~ FAILED"
  nccl-tests-json:
    type: json
    has: [nccl_version, results]
    rows: results
    benchmark: "{size} B"
    varying: [type, redop, root]
    fields:
      time: [out_of_place.time, out_of_place.cpu_time, in_place.time, in_place.cpu_time]
      time_in_place: [in_place.time, in_place.cpu_time]
      algbw: out_of_place.alg_bw
      busbw: out_of_place.bus_bw
      busbw_in_place: in_place.bus_bw
    failed: [out_of_place.nwrong > 0, in_place.nwrong > 0]
  hccl-test:
    type: table
    start: 'data_size\(Bytes\):\s*\|'
    rows: '^\s*\d+\s*\|'
    benchmark: "{data_size(Bytes):} B"
    fields:
      time: ["aveg_time(us):", "avg_time(us):"]
      algbw: "alg_bandwidth(GB/s):"
    failed: "check_result: = failed"

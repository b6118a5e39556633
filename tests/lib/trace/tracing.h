#pragma once

#include <zlib.h>

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/trace/read.h"
#include "tests/support/testing.h"

// Small traces to test with.
namespace benchlane::trace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

inline metrics::ByteSource Pieces(std::string bytes, size_t size = kChunkBytes) {
  return [bytes = std::move(bytes), size](const ByteSink& sink) {
    for (size_t at = 0; at < bytes.size(); at += size) {
      RETURN_IF_ERROR(sink(absl::string_view(bytes).substr(at, size)));
    }
    return absl::OkStatus();
  };
}

inline v1::Profile Analysed(const std::string& bytes) { return Must(ReadTrace(Pieces(bytes))); }

// A complete event, as Kineto lays it out. Times are microseconds.
inline std::string Timed(const std::string& cat, const std::string& name, int64_t ts, int64_t dur,
                         const std::string& args = "", int pid = 0, int tid = 7) {
  return absl::StrFormat(
      "  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d,\n"
      "    \"ts\": %d, \"dur\": %d,\n    \"args\": {\n      %s\n    }\n  }",
      cat, name, pid, tid, ts, dur, args);
}

inline std::string Kernel(const std::string& name, int64_t ts, int64_t dur,
                          const std::string& args = "", int device = 0) {
  return Timed("kernel", name, ts, dur, args, device);
}

inline std::string Step(int number) {
  return Timed("user_annotation", absl::StrCat("ProfilerStep#", number), 1, 1);
}

// `before` and `after` are further members, each with the comma that it needs.
inline std::string Kineto(const std::vector<std::string>& events, const std::string& before = "",
                          const std::string& after = "") {
  return absl::StrCat("\n{\n  \"schemaVersion\": 1,", before, "\n  \"traceEvents\": [\n",
                      absl::StrJoin(events, ",\n"), "\n  ]", after, "\n}\n");
}

inline std::string Gzipped(std::string text) {
  z_stream stream{};
  CHECK(deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

// "name total_ns count" for each.
inline std::vector<std::string> Spelt(
    const google::protobuf::RepeatedPtrField<v1::KernelTime>& times) {
  std::vector<std::string> lines;
  for (const v1::KernelTime& time : times) {
    lines.push_back(absl::StrCat(time.name(), " ", time.total_ns(), " ", time.count()));
  }
  return lines;
}

}  // namespace benchlane::trace

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "benchlane/v1/format.pb.h"
#include "lib/metrics/formats/paths.h"

namespace benchlane::metrics {

// Turns one file or log into documents, in bounded memory. What is not of its format gives none.
class Decoder {
 public:
  // `part` tells a file's tables and blocks apart. Returns whether the document is of the format.
  using Sink = std::function<bool(const Document& document, int part)>;

  virtual ~Decoder() = default;
  virtual void Add(absl::string_view bytes) = 0;
  virtual void Finish() = 0;

  // More bytes would change nothing.
  bool done() const { return done_; }
  // What is wrong with bytes that are of the format, to follow the file's name in a sentence.
  const std::string& fault() const { return fault_; }

 protected:
  void Stop(std::string fault = "") {
    done_ = true;
    fault_ = std::move(fault);
  }

 private:
  bool done_ = false;
  std::string fault_;
};

// The key of a table's row whose line could not be split as the header was.
inline constexpr char kBrokenRow[] = "@broken";

// `format` outlives each of these.
std::unique_ptr<Decoder> MakeJsonDecoder(const v1::ResultFormat& format, Decoder::Sink sink);
// For CSV too.
std::unique_ptr<Decoder> MakeTableDecoder(const v1::ResultFormat& format, Decoder::Sink sink);
std::unique_ptr<Decoder> MakeBlockDecoder(const v1::ResultFormat& format, Decoder::Sink sink);
// One document, with a list of values for each scalar's tag.
std::unique_ptr<Decoder> MakeTensorBoardDecoder(Decoder::Sink sink);

}  // namespace benchlane::metrics

#include <bit>
#include <boost/crc.hpp>
#include <cstring>
#include <optional>
#include <set>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "lib/base/text.h"
#include "lib/metrics/formats/decoder.h"
#include "lib/metrics/limits.h"

// A file is a row of records: a length of 8 bytes, its checksum of 4, an Event message, and its
// checksum. The numbers of the fields are those of TensorFlow's event.proto, summary.proto and
// tensor.proto.
namespace benchlane::metrics {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr size_t kHeadBytes = 12;
// A larger record is an image or a graph.
constexpr uint64_t kMaxRecordBytes = uint64_t{1} << 20;

template <typename T>
T ReadLittleEndian(absl::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// Whether the last four bytes are the masked CRC-32C of the others.
bool HasItsChecksum(absl::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size() - 4);
  return std::rotr(static_cast<uint32_t>(crc.checksum()), 15) + 0xa282ead8U ==
         ReadLittleEndian<uint32_t>(bytes.substr(bytes.size() - 4));
}

// A message's fields by their numbers.
class Fields {
 public:
  explicit Fields(const std::string& bytes) { set_.ParseFromString(bytes); }

  std::vector<const UnknownField*> All(int number, UnknownField::Type type) const {
    std::vector<const UnknownField*> all;
    for (int i = 0; i < set_.field_count(); ++i) {
      const UnknownField& field = set_.field(i);
      if (field.number() == number && field.type() == type) all.push_back(&field);
    }
    return all;
  }

  std::string Bytes(int number) const {
    const auto all = All(number, UnknownField::TYPE_LENGTH_DELIMITED);
    return all.empty() ? "" : all[0]->length_delimited();
  }

 private:
  UnknownFieldSet set_;
};

std::optional<double> ScalarOfTensor(const Fields& tensor) {
  constexpr uint64_t kFloat = 1, kDouble = 2;
  const auto types = tensor.All(1, UnknownField::TYPE_VARINT);
  const uint64_t type = types.empty() ? 0 : types[0]->varint();
  const std::string bytes = tensor.Bytes(4) + tensor.Bytes(type == kFloat ? 5 : 6);
  if (type == kFloat && bytes.size() == sizeof(float)) return ReadLittleEndian<float>(bytes);
  if (type == kDouble && bytes.size() == sizeof(double)) return ReadLittleEndian<double>(bytes);
  return std::nullopt;
}

class TensorBoardDecoder final : public Decoder {
 public:
  explicit TensorBoardDecoder(Sink sink) : sink_(std::move(sink)) {}

  void Add(absl::string_view bytes) override {
    pending_.append(bytes.data(), bytes.size());
    absl::string_view rest = pending_;
    while (!done()) {
      const size_t passed = std::min<uint64_t>(to_pass_, rest.size());
      to_pass_ -= passed;
      rest.remove_prefix(passed);
      if (rest.size() < kHeadBytes) break;
      if (!HasItsChecksum(rest.substr(0, kHeadBytes))) return StopAtDamage();
      const auto length = std::min<uint64_t>(ReadLittleEndian<uint64_t>(rest), INT64_MAX);
      if (length <= kMaxRecordBytes) {
        if (rest.size() < kHeadBytes + length + 4) break;
        if (!HasItsChecksum(rest.substr(kHeadBytes, length + 4))) return StopAtDamage();
        TakeEvent(std::string(rest.substr(kHeadBytes, length)));
      }
      ++records_;
      to_pass_ = kHeadBytes + length + 4;
    }
    pending_.erase(0, pending_.size() - rest.size());
  }

  // A writer that was stopped may have left half a record.
  void Finish() override {
    if (!done() && !scalars_.empty()) sink_(scalars_, 0);
  }

 private:
  void StopAtDamage() {
    Stop(records_ == 0 ? "" : absl::StrCat("is damaged in its record ", records_ + 1));
  }

  void TakeEvent(const std::string& event) {
    const Fields summary(Fields(event).Bytes(5));
    for (const UnknownField* entry : summary.All(1, UnknownField::TYPE_LENGTH_DELIMITED)) {
      const Fields value(entry->length_delimited());
      const std::string tag = ToUtf8(value.Bytes(1));
      // Only a tag's first event has to name its plug-in.
      if (Fields(Fields(value.Bytes(9)).Bytes(1)).Bytes(1) == "scalars") tensor_tags_.insert(tag);
      const auto simple = value.All(2, UnknownField::TYPE_FIXED32);
      std::optional<double> number;
      if (!simple.empty()) {
        number = std::bit_cast<float>(simple[0]->fixed32());
      } else if (tensor_tags_.contains(tag)) {
        number = ScalarOfTensor(Fields(value.Bytes(8)));
      }
      if (number) scalars_[tag].push_back(*number);
      if (scalars_.size() > kMaxNamedMetrics || tensor_tags_.size() > kMaxNamedMetrics ||
          ++values_ > kMaxStepsPerMetric) {
        return Stop(absl::StrCat("has over ", kMaxNamedMetrics, " tags or ", kMaxStepsPerMetric,
                                 " values; log fewer"));
      }
    }
  }

  Sink sink_;
  std::string pending_;
  uint64_t to_pass_ = 0;
  int64_t records_ = 0;
  size_t values_ = 0;
  std::set<std::string> tensor_tags_;
  Document scalars_ = Document::object();
};

}  // namespace

std::unique_ptr<Decoder> MakeTensorBoardDecoder(Decoder::Sink sink) {
  return std::make_unique<TensorBoardDecoder>(std::move(sink));
}

}  // namespace benchlane::metrics

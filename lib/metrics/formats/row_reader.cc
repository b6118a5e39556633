#include "lib/metrics/formats/row_reader.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/formats/decoder.h"
#include "lib/metrics/number.h"
#include "lib/metrics/units.h"

namespace benchlane::metrics {
namespace {

using Test = v1::ResultFormat::Test;
using Texts = google::protobuf::RepeatedPtrField<std::string>;

struct Figure {
  double number = 0;
  std::string unit;
};

// A number, and in text also `238.6 ms`, `0.6 ms (end to end 1.0 ms)` and `4703.28 ± 0.00`.
std::optional<Figure> FigureOf(const Document& value) {
  if (value.is_number()) return Figure{value.get<double>()};
  if (!value.is_string()) return std::nullopt;
  const absl::string_view text = value.get_ref<const std::string&>();
  const Number number = ReadNumber(text);
  if (number.kind != Number::Kind::kValue) return std::nullopt;
  const absl::string_view rest = absl::StripLeadingAsciiWhitespace(text.substr(number.length));
  if (const std::optional<Unit> unit = ReadUnit(rest)) return Figure{number.value, unit->text};
  if (rest.empty() || absl::StartsWith(rest, "±")) return Figure{number.value};
  if (rest == "qps") return Figure{number.value, "queries/s"};
  // A prefix or a word may change what the number means.
  return rest == "%" || rest == "x" ? std::optional(Figure{number.value, std::string(rest)})
                                    : std::nullopt;
}

bool StandsForNothing(const Document& value) {
  const std::string text = absl::AsciiStrToLower(TextOf(value));
  return text.empty() || text == "null" || text == "none" || text == "n/a" || text == "-";
}

// The first template whose fields are all set, or else the last if the row has its fields.
std::optional<std::string> FillFirst(const Row& row, const Texts& templates) {
  for (int i = 0; i < templates.size(); ++i) {
    if (auto text = Fill(row, templates[i], /*only_set=*/i + 1 < templates.size())) return text;
  }
  return std::nullopt;
}

bool Compare(Test::Operator op, const Document& value, const std::string& other) {
  const std::optional<Figure> a = FigureOf(value), b = FigureOf(other);
  if (op == Test::OPERATOR_EQUAL || op == Test::OPERATOR_UNEQUAL)
    return (a && b ? a->number == b->number : TextOf(value) == other) ==
           (op == Test::OPERATOR_EQUAL);
  if (!a || !b) return false;
  // NaN is within no bound.
  if (std::isnan(a->number)) return true;
  if (op == Test::OPERATOR_LESS) return a->number < b->number;
  if (op == Test::OPERATOR_AT_MOST) return a->number <= b->number;
  return op == Test::OPERATOR_MORE ? a->number > b->number : a->number >= b->number;
}

// Returns what is wrong with a value, or "".
std::string ReadFields(const v1::ResultFormat& format, const Row& row,
                       std::vector<RowContent::Value>& values) {
  std::set<std::string> given;
  for (const v1::ResultFormat::Field& field : format.fields()) {
    const size_t first = values.size();
    for (int i = 0; i < field.paths_size() && values.size() == first; ++i) {
      const std::vector<Hit> hits = Find(row, field.paths(i));
      const std::string unit = hits.empty() ? "" : Fill(row, field.unit()).value_or("");
      for (const Hit& hit : hits) {
        std::string metric = absl::StrReplaceAll(field.name(), {{"*", hit.star}});
        if (given.contains(metric)) continue;
        if (const std::optional<Figure> figure = FigureOf(hit.value)) {
          const bool varies =
              !figure->unit.empty() || (unit != field.unit() && field.unit() != "{@unit}");
          values.push_back({std::move(metric), figure->number,
                            figure->unit.empty() ? unit : figure->unit, varies});
        } else if (hit.star.empty() && !StandsForNothing(hit.value)) {
          return absl::StrCat("its ", metric, " is ", Quoted(TextOf(hit.value)),
                              ", which is no plain number");
        }
      }
    }
    for (size_t i = first; i < values.size(); ++i) given.insert(values[i].metric);
  }
  return "";
}

}  // namespace

bool RowReader::Recognises(const Document& document) const {
  return std::ranges::all_of(
      format_.has(), [&](const std::string& path) { return !Find({{&document}}, path).empty(); });
}

std::optional<std::string> RowReader::Check(const Row& row, const Test& test) {
  const std::vector<Hit> hits = Find(row, test.path());
  if (test.op() == Test::OPERATOR_ABSENT)
    return hits.empty() ? std::optional("it has no " + Quoted(test.path())) : std::nullopt;
  for (const Hit& hit : hits) {
    std::string bound;
    if (test.op() == Test::OPERATOR_SET) {
      if (!IsSet(hit.value)) continue;
    } else if (test.op() >= Test::OPERATOR_MATCHES) {
      const RE2& pattern =
          patterns_.try_emplace(test.value(), test.value(), RE2::Quiet).first->second;
      if (RE2::PartialMatch(TextOf(hit.value), pattern) != (test.op() == Test::OPERATOR_MATCHES))
        continue;
    } else {
      const std::optional<std::string> other = Fill(row, test.value());
      if (!other || !Compare(test.op(), hit.value, *other)) continue;
      if (*other != test.value()) bound = " of " + *other;
    }
    return absl::StrCat(Quoted(hit.key.empty() ? test.path() : hit.key), " is ", TextOf(hit.value),
                        bound);
  }
  return std::nullopt;
}

std::optional<std::string> RowReader::CheckAny(const Row& row, const Conditions& conditions) {
  for (const v1::ResultFormat::Condition& condition : conditions) {
    std::optional<std::string> last;
    for (const Test& test : condition.tests()) {
      if (last = Check(row, test); !last) break;
    }
    if (last) return last;
  }
  return std::nullopt;
}

absl::StatusOr<std::optional<RowContent>> RowReader::Read(const Row& row) {
  if (CheckAny(row, format_.ignore())) return std::nullopt;
  RowContent content;
  const std::optional<std::string> skipped = CheckAny(row, format_.skipped());
  std::optional<std::string> why = skipped ? skipped : CheckAny(row, format_.failed());
  const bool broken = row.chain.back()->contains(kBrokenRow);
  if (broken) why = "its line does not have the table's columns";
  if (why) {
    const std::string own = FillFirst(row, format_.reason()).value_or("");
    if (!own.empty()) why = own;
  } else if (std::string fault = ReadFields(format_, row, content.values); !fault.empty()) {
    why = std::move(fault);
  }
  if (why) {
    content.values.clear();
    content.mishap = MakeDoubt(skipped ? v1::Doubt::KIND_SKIPPED : v1::Doubt::KIND_FAILED,
                               Printable(Shorten(*why, 300)));
  }
  content.loss = Printable(Shorten(CheckAny(row, format_.lossy()).value_or(""), 300));
  const std::optional<std::string> name = FillFirst(row, format_.benchmark());
  if (!name && !format_.benchmark().empty()) {
    if (content.values.empty()) return std::nullopt;
    return Invalid("has a row that lacks a field of its name, or has an object there: ",
                   Quoted(*format_.benchmark().rbegin()));
  }
  content.name = name.value_or("");
  content.is_fallback = CheckAny(row, format_.fallback()).has_value();
  for (const Texts* paths : {&format_.varying(), &format_.same()}) {
    for (const std::string& path : *paths) {
      if (std::ranges::any_of(Find(row, path), &Hit::is_object))
        return Invalid("has an object at ", Quoted(path), "; name its fields one by one");
    }
  }
  const auto text_at = [&](const std::string& path) {
    return Fill(row, "{" + path + "}").value_or("");
  };
  if (broken) return content;
  for (const std::string& path : format_.varying()) content.settings.push_back(text_at(path));
  for (const std::string& path : format_.same()) content.identity += text_at(path) + "\n";
  return content;
}

Provenance RowReader::ProvenanceOf(const Row& row) {
  return {FillFirst(row, format_.date()).value_or(""),
          FillFirst(row, format_.commit()).value_or(""),
          CheckAny(row, format_.dirty()).has_value()};
}

}  // namespace benchlane::metrics

#include "lib/trace/event_reader.h"

namespace benchlane::trace {

const Event* EventReader::Read(JsonCursor& cursor) {
  return Follow(cursor) || Parse(cursor) ? &event_ : nullptr;
}

// Most of a trace's time is spent here. The copy of the cursor can stay in registers.
[[gnu::flatten]] bool EventReader::Follow(JsonCursor& cursor) {
  static constexpr Event kNoEvent;
  std::memcpy(&event_, &kNoEvent, sizeof(Event));
  JsonCursor local = cursor;
  const Joint* const joints = joints_.data();
  for (uint32_t index = joints[0].next; index != 0;) {
    const Joint& joint = joints[index];
    if (!local.Take(joint.text)) {
      index = joint.alternative;
    } else if (joint.field == nullptr) {
      cursor = local;
      return true;
    } else {
      index = local.Value(*joint.field) ? joint.next : 0;
    }
  }
  return false;
}

bool EventReader::Parse(JsonCursor& cursor) {
  event_ = {};
  values_.clear();
  const char* const begin = cursor.position();
  bool usual = true;
  const auto read_into = [&](absl::string_view* field) {
    if (field == nullptr) field = &ignored_;
    cursor.Peek();
    const char* const start = cursor.position();
    if (!cursor.Value(*field)) return false;
    values_.push_back({start, cursor.position(), field});
    return true;
  };
  const bool sound = cursor.Members([&](absl::string_view key) {
    if (key != "args") return read_into(FieldOf(event_, key));
    // Learnt as a plain value, it would hide the members of the next event's.
    if (cursor.Peek() != '{') {
      usual = false;
      return read_into(nullptr);
    }
    return cursor.Members(
        [&](absl::string_view arg) { return read_into(FieldOf(event_.args, arg)); });
  });
  if (sound && usual) Learn(begin, cursor.position());
  return sound;
}

void EventReader::Learn(const char* begin, const char* end) {
  if (joints_.size() + values_.size() >= kMaxJoints) return;
  values_.push_back({end, end, nullptr});
  // `link` points into it.
  joints_.reserve(kMaxJoints);
  uint32_t* link = &joints_[0].next;
  for (const Placed& value : values_) {
    const absl::string_view between(begin, value.begin - begin);
    if (between.size() > JsonCursor::Literal::kMaxBytes) return;
    const JsonCursor::Literal text(between);
    for (int tried = 0; *link != 0 && joints_[*link].text != text; ++tried) {
      if (tried == kMaxAlternatives) return;
      link = &joints_[*link].alternative;
    }
    if (*link == 0) {
      *link = joints_.size();
      joints_.push_back({text, value.field});
    }
    link = &joints_[*link].next;
    begin = value.end;
  }
}

}  // namespace benchlane::trace

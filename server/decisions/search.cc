#include "server/decisions/search.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/status_macros.h"
#include "server/decisions/record.h"

namespace nsnt::server {
namespace {

std::string_view TimeOf(std::string_view record) { return record.substr(kTimeOffset, kTimeLength); }

}  // namespace

// Finds the whole lines of one file that hold a mark. It stops where the file ended when it was
// opened, so that a search ends however fast the log grows.
class DecisionSearch::Cursor {
 public:
  Cursor(const std::filesystem::path& path, LogReader file)
      : first_name_(path.string().substr(0, path.string().rfind(".jsonl"))),
        file_(std::move(file)) {
    std::error_code unknown;  // The size is then the greatest there is.
    if (gzdirect(file_.get()) != 0) unread_ = std::filesystem::file_size(path, unknown);
  }

  // What a file and its rotated copies have in common.
  const std::string& FirstName() const { return first_name_; }

  // Empty at the end.
  std::string_view Line() const { return {block_.data() + line_, next_ - line_}; }

  absl::Status Find(const std::string& mark, const Job& job) {
    for (line_ = next_;; line_ = next_ = 0) {
      const std::string_view lines(block_.data(), whole_);
      if (const void* hit =
              memmem(lines.data() + next_, whole_ - next_, mark.data(), mark.size())) {
        const size_t place = static_cast<const char*>(hit) - lines.data();
        line_ = lines.rfind('\n', place) + 1;
        next_ = lines.find('\n', place);
        return absl::OkStatus();
      }
      if (unread_ == 0) return absl::OkStatus();
      NSNT_RETURN_IF_ERROR(job.Check());
      NSNT_RETURN_IF_ERROR(ReadBlock());
    }
  }

 private:
  // Keeps the unfinished line at the end of the last block.
  absl::Status ReadBlock() {
    constexpr size_t kBlockBytes = 256 << 10;
    const size_t kept = filled_ - whole_;
    std::memmove(block_.data(), block_.data() + whole_, kept);
    block_.resize(std::max(block_.size(), kept + kBlockBytes));
    const int count = gzread(file_.get(), block_.data() + kept, kBlockBytes);
    if (count < 0)
      return absl::DataLossError(std::string("cannot read ") + gzerror(file_.get(), nullptr));
    unread_ -= count == 0 ? unread_ : std::min<uintmax_t>(count, unread_);
    filled_ = kept + count;
    whole_ = std::string_view(block_.data(), filled_).rfind('\n') + 1;
    return absl::OkStatus();
  }

  std::string first_name_;
  LogReader file_;
  uintmax_t unread_ = UINTMAX_MAX;
  std::string block_;
  // Places in `block_`: the ends of the current line, of its whole lines and of its bytes.
  size_t line_ = 0;
  size_t next_ = 0;
  size_t whole_ = 0;
  size_t filled_ = 0;
};

DecisionSearch::DecisionSearch(std::filesystem::path folder, const DecisionQuery& query)
    : folder_(std::move(folder)),
      model_mark_(ModelMark(query.name, query.version)),
      rarest_mark_(query.id.empty() ? model_mark_ : IdMark(query.id)),
      since_(query.since ? RecordTime(*query.since) : ""),
      until_(query.until ? RecordTime(*query.until) : "~") {}

DecisionSearch::~DecisionSearch() = default;

absl::Status DecisionSearch::Advance(Cursor& cursor, const Job& job) const {
  const auto matches = [&](std::string_view line) {
    constexpr size_t kModelOffset = kTimeOffset + kTimeLength;
    return line.size() > kModelOffset && line.substr(kModelOffset).starts_with(model_mark_) &&
           TimeOf(line) >= since_ && TimeOf(line) < until_;
  };
  do {
    NSNT_RETURN_IF_ERROR(cursor.Find(rarest_mark_, job));
  } while (!cursor.Line().empty() && !matches(cursor.Line()));
  return absl::OkStatus();
}

// Log rotation may rename a file at any time, so a day's files count only if the folder has not
// changed between its listing and their opening.
absl::StatusOr<bool> DecisionSearch::OpenNextDay(const Job& job) {
  for (;;) {
    NSNT_RETURN_IF_ERROR(job.Check());
    cursors_.clear();
    const auto day = days_.upper_bound(day_);
    for (size_t index = 0; day != days_.end() && index < day->second.size(); ++index) {
      absl::StatusOr<LogReader> file = OpenLogFile(day->second[index]);
      if (absl::IsNotFound(file.status())) continue;
      NSNT_RETURN_IF_ERROR(file.status());
      cursors_.emplace_back(day->second[index], *std::move(file));
    }
    std::error_code ignored;  // The listing reports it.
    const auto changed = std::filesystem::last_write_time(folder_, ignored);
    if (std::exchange(listed_, changed) == changed) {
      if (day == days_.end()) return false;
      day_ = day->first;
      for (Cursor& cursor : cursors_) NSNT_RETURN_IF_ERROR(Advance(cursor, job));
      return true;
    }
    NSNT_ASSIGN_OR_RETURN(days_, ListLogFiles(folder_));
    std::erase_if(days_, [&](const auto& listed) {
      return listed.first < since_.substr(0, kDayLength) || listed.first > until_;
    });
  }
}

absl::StatusOr<std::optional<std::string>> DecisionSearch::Next(const Job& job) {
  const auto time = [](const Cursor& cursor) {
    return cursor.Line().empty() ? "~" : TimeOf(cursor.Line());
  };
  for (;;) {
    const auto oldest = std::ranges::min_element(cursors_, {}, time);
    if (oldest != cursors_.end() && !oldest->Line().empty()) {
      std::string record(oldest->Line());
      for (Cursor& cursor : cursors_) {
        if (cursor.FirstName() != oldest->FirstName() || cursor.Line() != record) continue;
        NSNT_RETURN_IF_ERROR(Advance(cursor, job));
      }
      return record;
    }
    NSNT_ASSIGN_OR_RETURN(const bool opened, OpenNextDay(job));
    if (!opened) return std::nullopt;
  }
}

}  // namespace nsnt::server

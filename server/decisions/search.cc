#include "server/decisions/search.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>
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
  Cursor(std::filesystem::path path, Descriptor file)
      : path_(std::move(path)), file_(std::move(file)), size_(lseek(file_.Number(), 0, SEEK_END)) {}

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
      if (offset_ >= size_) return absl::OkStatus();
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
    const ssize_t count = pread(file_.Number(), block_.data() + kept, kBlockBytes, offset_);
    if (count < 0) return FileError("read", path_);
    offset_ = count == 0 ? size_ : offset_ + count;
    filled_ = kept + count;
    whole_ = std::string_view(block_.data(), filled_).rfind('\n') + 1;
    return absl::OkStatus();
  }

  std::filesystem::path path_;
  Descriptor file_;
  off_t size_;
  off_t offset_ = 0;
  std::string block_;
  // Places in `block_`: the ends of the current line, of its whole lines and of its bytes.
  size_t line_ = 0;
  size_t next_ = 0;
  size_t whole_ = 0;
  size_t filled_ = 0;
};

DecisionSearch::DecisionSearch(DecisionLog::Days days, const DecisionQuery& query)
    : days_(std::move(days)),
      model_mark_(ModelMark(query.name, query.version)),
      rarest_mark_(query.id.empty() ? model_mark_ : IdMark(query.id)),
      since_(query.since ? RecordTime(*query.since) : ""),
      until_(query.until ? RecordTime(*query.until) : "~") {
  std::erase_if(days_, [&](const auto& day) {
    return day.first < since_.substr(0, kDayLength) || day.first > until_;
  });
}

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

absl::Status DecisionSearch::OpenNextDay(const Job& job) {
  cursors_.clear();
  const auto day = days_.extract(days_.begin());
  for (const std::filesystem::path& path : day.mapped()) {
    absl::StatusOr<Descriptor> file = Descriptor::Open(path, O_RDONLY);
    if (absl::IsNotFound(file.status())) continue;  // Its time was up.
    NSNT_RETURN_IF_ERROR(file.status());
    NSNT_RETURN_IF_ERROR(Advance(cursors_.emplace_back(path, *std::move(file)), job));
    if (cursors_.back().Line().empty()) cursors_.pop_back();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string>> DecisionSearch::Next(const Job& job) {
  const auto time = [](const Cursor& cursor) {
    return cursor.Line().empty() ? "~" : TimeOf(cursor.Line());
  };
  for (;;) {
    const auto oldest = std::ranges::min_element(cursors_, {}, time);
    if (oldest != cursors_.end() && !oldest->Line().empty()) {
      std::string record(oldest->Line());
      NSNT_RETURN_IF_ERROR(Advance(*oldest, job));
      return record;
    }
    if (days_.empty()) return std::nullopt;
    NSNT_RETURN_IF_ERROR(OpenNextDay(job));
  }
}

}  // namespace nsnt::server

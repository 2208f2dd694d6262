#include "core/read/decoder.h"

#include <array>
#include <cerrno>
#include <cstdint>

#include "core/base/advice.h"
#include "core/data/text.h"

namespace nsnt {

absl::StatusOr<Decoder> Decoder::Open(const std::string& encoding) {
  // A suffix such as //IGNORE would silently drop bytes.
  if (encoding.find('/') == std::string::npos) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(converter) != -1) return Decoder(converter);
  }
  return InvalidArgument(Option("read.encoding", encoding),
                         " is not known (use a name such as windows-1252 or UTF-16)");
}

bool Decoder::Decode(std::string_view bytes, bool last, std::string& text) {
  unfinished_ += bytes;
  char* input = unfinished_.data();
  size_t input_left = unfinished_.size();
  const auto convert = [&](char** from) {
    std::array<char, 1 << 14> buffer;
    char* output = buffer.data();
    size_t room = buffer.size();
    const size_t result = iconv(converter_.get(), from, &input_left, &output, &room);
    const int error = result == static_cast<size_t>(-1) ? errno : 0;
    text.append(buffer.data(), output);
    return error;
  };
  int error = E2BIG;
  while (error == E2BIG) error = convert(&input);
  unfinished_.erase(0, unfinished_.size() - input_left);
  // Some converters hold a letter back in case an accent follows.
  if (last && error == 0) error = convert(nullptr);
  return error == 0 || (error == EINVAL && !last);
}

}  // namespace nsnt

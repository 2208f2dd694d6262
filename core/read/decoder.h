#ifndef NSNT_CORE_READ_DECODER_H_
#define NSNT_CORE_READ_DECODER_H_

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"

namespace nsnt {

// Turns a stream of bytes, cut anywhere, into UTF-8.
class Decoder {
 public:
  // `encoding` is an iconv name.
  static absl::StatusOr<Decoder> Open(const std::string& encoding);

  // Appends to `text` what `bytes` complete. Returns false at bytes that the encoding lacks.
  bool Decode(std::string_view bytes, bool last, std::string& text);

 private:
  explicit Decoder(iconv_t converter) : converter_(converter, &iconv_close) {}

  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_;
  std::string unfinished_;
};

}  // namespace nsnt

#endif  // NSNT_CORE_READ_DECODER_H_

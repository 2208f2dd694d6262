// The cells of a v1::Column, in whichever form it holds them.
#ifndef NSNT_CORE_DATA_COLUMN_H_
#define NSNT_CORE_DATA_COLUMN_H_

#include <cstdint>
#include <span>
#include <string>

#include "nsnt/v1/data.pb.h"

namespace nsnt {

inline int CellCount(const v1::Column& column) {
  return column.numbers_size() + column.texts_size() + column.codes_size();
}

// `column` holds texts or codes.
inline const std::string& TextAt(const v1::Column& column, int row) {
  if (column.codes().empty()) return column.texts(row);
  return column.dictionary(static_cast<int>(column.codes(row)));
}

enum class TextForm : uint8_t { kPlain, kCoded };

// Fills `column` with label code_of(row) for each row. The code after the last label's is the empty
// text. The dictionary depends on `labels` alone, so that the codes of several batches can be
// joined.
template <typename CodeOf>
void SetTexts(std::span<const std::string> labels, int rows, const CodeOf& code_of, TextForm form,
              v1::Column& column) {
  if (form == TextForm::kCoded) {
    column.mutable_dictionary()->Add(labels.begin(), labels.end());
    column.add_dictionary();
    column.mutable_codes()->Reserve(rows);
    uint32_t* const codes = column.mutable_codes()->AddNAlreadyReserved(rows);
    for (int row = 0; row < rows; ++row) codes[row] = static_cast<uint32_t>(code_of(row));
    return;
  }
  column.mutable_texts()->Reserve(rows);
  for (int row = 0; row < rows; ++row) {
    std::string& text = *column.add_texts();
    if (const size_t code = code_of(row); code < labels.size()) text = labels[code];
  }
}

}  // namespace nsnt

#endif  // NSNT_CORE_DATA_COLUMN_H_
